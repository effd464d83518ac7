// What is expected here is what Go's text/template prints.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { compileGoTemplate } from '../../../src/stages/go-template/go-template.js';
import { TemplateError } from '../../../src/stages/go-template/program.js';
import { DATA, render } from './support.js';

test.each([
  [
    '{{ .labels.app }} {{ .missing }} {{ .missing.deeper }} {{ .none }}',
    'shop <no value> <no value> <no value>',
  ],
  ['{{ .ports }} {{ .labels }} {{ list .none }}', '[http dns http] map[app:shop tier:front] [<nil>]'],
  ['a  {{- /* gone */ -}}\n b {{- " c" }} {{-3}}', 'ab c -3'],
  ["{{ 0x1F }} {{ 010 }} {{ 1_000 }} {{ 2.0 }} {{ 1e21 }} {{ 'a' }}", '31 8 1000 2 1e+21 97'],
  ['{{ "\\u00e9\\x41\\t}}" }}{{ `\\n"` }}', 'éA\t}}\\n"'],
  [
    '{{ if .empty }}a{{ else if .nothing }}b{{ else if .zero }}a number of the data{{ end }}',
    'a number of the data',
  ],
  ['{{ with .missing }}a{{ else with .labels }}{{ .app }} {{ $.name }}{{ end }}', 'shop web-1'],
  ['{{ range $key, $value := .labels }}{{ $key }}={{ $value }};{{ end }}', 'app=shop;tier=front;'],
  ['{{ range $n, $pod := .pods }}{{ $n }}{{ $pod.name }}{{ .ready }} {{ end }}', '0a<no value> 1btrue '],
  [
    '{{ range .nothing }}a{{ else }}b{{ end }}{{ range .missing }}c{{ end }}{{ range 3 }}{{ . }}{{ end }}',
    'b012',
  ],
  [
    '{{ range 9 }}{{ if eq . 1 }}{{ continue }}{{ else if eq . 3 }}{{ break }}{{ end }}{{ . }}{{ end }}',
    '02',
  ],
  ['{{ $x := 1 }}{{ if true }}{{ $x = 2 }}{{ $x := 3 }}{{ $x }}{{ end }}{{ $x }}', '32'],
  [
    '{{ or .empty .name }} {{ and .name .ports }} {{ or .missing false }} {{ or 1 (fail "lazy") }}',
    'web-1 [http dns http] false 1',
  ],
  [
    '{{ eq .name "x" "web-1" }} {{ eq .missing "x" }} {{ lt "a" "b" }} {{ ge 2 3 }} {{ eq .count "3" }}',
    'true false true false true',
  ],
  [
    '{{ index .pods 1 "name" }} {{ index .labels "no" }} {{ (index .pods 0).name }} {{ len "é" }}',
    'b <no value> a 2',
  ],
  [
    '{{ .name | printf "%s-%03d" "x" | len }} {{ print 1 2 "a" 3 }} {{ urlquery "a b&~" }}',
    '19 1 2a3 a+b%26~',
  ],
  [
    '{{ printf "%5.2f|%-4s|%x|%q|%v|%05d|%.0f" 3.14159 "a" 255 "é\\n" .ports -42 2.5 }}',
    ' 3.14|a   |ff|"é\\n"|[http dns http]|-0042|2',
  ],
  ['{{ printf "%d %s" .count }} {{ printf "%[2]s" "a" "b" }}', '%!d(json.Number=3) %!s(MISSING) b'],
  [
    '{{ define "row" }}<{{ $ }}>{{ end }}{{ template "row" .name }}{{ block "b" 1 }}{{ . }}{{ end }}',
    '<web-1>1',
  ],
  ['{{ .constructor }} {{ index .labels "__proto__" }}', '<no value> <no value>'],
])('%s', (source, printed) => {
  expect(render(source)).toBe(printed);
});

function mistakeOf(action) {
  try {
    action();
  } catch (error) {
    expect(error).toBeInstanceOf(TemplateError);
    return { message: error.message, offset: error.offset };
  }
  return undefined;
}

// ‸ marks where the mistake is said to be.
test.each([
  ['{{ if false }}{{ ‸defualt 1 }}{{ end }}', 'unknown function "defualt". Did you mean "default"?'],
  ['{{ ‸env "HOME" }}', 'may not read this machine'],
  ['{{ ‸toString }}', 'toString takes 1 argument, but got 0'],
  ['{{ if true }}{{ $x := 1 }}{{ end }}{{ ‸$x }}', '$x is not declared'],
  ['{{ .labels.app‸/name }}', 'Read such a key with: index'],
  ['a ‸{{ .name ', 'never closed'],
  ['‸{{ range .ports }}', 'has no {{ end }}'],
  ['a‸{{ end }}', 'belongs to no block'],
  ['‸{{ break }}', 'must be inside a range'],
  ['{{ ‸.name 1 }}', 'not a function'],
  ['‸{{ template "lost" }}', 'no template is named "lost"'],
])('%s is refused before any object is seen', (marked, message) => {
  expect(mistakeOf(() => compileGoTemplate(marked.replace('‸', '')))).toEqual({
    message: expect.stringContaining(message),
    offset: marked.indexOf('‸'),
  });
});

test.each([
  ['{{ .name‸.first }}', '.first needs a map, but got text'],
  ['{{ ‸index .ports 3 }}', 'a list of 3 has no item 3'],
  ['{{ ‸gt .count 1 }}', 'Convert the number with int'],
  ['‸{{ range .name }}{{ end }}', 'a list or a map to range over'],
  ['{{ ‸div 1 0 }}', 'division by zero'],
])('%s fails on the object', (marked, message) => {
  expect(mistakeOf(() => render(marked.replace('‸', '')))).toEqual({
    message: expect.stringContaining(message),
    offset: marked.indexOf('‸'),
  });
});

const DOUBLED = '{{ $x := list 1 }}{{ range 60 }}{{ $x = list $x $x }}{{ end }}';

test.each([
  '{{ range 1000000000000 }}{{ end }}',
  '{{ range 1000 }}{{ range 1000 }}{{ end }}{{ end }}',
  '{{ define "a" }}{{ template "a" }}{{ end }}{{ template "a" }}',
  '{{ $x := "a" }}{{ range 99 }}{{ $x = print $x $x }}{{ end }}',
  '{{ range 9999 }}{{ repeat 999 "a" }}{{ end }}',
  '{{ repeat 9999999999 "a" }}',
  '{{ until 9999999999 }}',
  '{{ untilStep 0 -9999999999 1 }}{{ until 99999999 }}',
  '{{ printf "%999999999d" 1 }}',
  '{{ randAlpha 99999999 }}',
  '{{ until 99999 | uniq }}',
  `${DOUBLED}{{ $x }}`,
  `${DOUBLED}{{ toJson $x }}`,
  `${DOUBLED}{{ has $x $x }}`,
  '{{ $d := dict }}{{ set $d "self" $d }}',
  `{{ ${'('.repeat(5000)}1${')'.repeat(5000)} }}`,
  '{{ if 1 }}'.repeat(2000),
])('runaway %# stops at a limit', (source) => {
  expect(() => render(source)).toThrow('the limit of');
});

test('a template that sets keys changes neither the object nor any prototype', () => {
  const before = structuredClone(DATA);
  const source = '{{ $_ := set .labels "__proto__" (dict "x" 1) }}{{ $_ := unset . "name" }}{{ .labels }}';
  expect(render(source)).toBe('map[__proto__:map[x:1] app:shop tier:front]');
  expect([DATA, {}.x]).toEqual([before, undefined]);
});

test('any run of words prints text or is refused in plain words', () => {
  const words =
    '{{ {{ }} }} {{- -}} if else end range with ( ) | $ $x := = , . .ports .labels .none 1 -1 1.5 "a" nil';
  const calls = 'index len printf slice dict merge first substr trunc date regexFind round int';
  const sentence = fc.array(fc.constantFrom(...`${words} ${calls}`.split(' ')), { maxLength: 6 });
  fc.assert(
    fc.property(sentence, (parts) => void mistakeOf(() => render(`{{ ${parts.join(' ')} }}`))),
    { numRuns: 2000 },
  );
});
