// What is expected in the table is what sprig gives.
import { expect, test } from 'vitest';
import { render } from './support.js';

test.each([
  ['list (default "d" .empty) (default "d" .zero) (coalesce .none "" 2) (ternary 1 2 false)', '[d 0 2 2]'],
  [
    'list (empty .nothing) (all 1 "") (any 0 "a") (kindOf .labels) (kindIs "string" .count)',
    '[true false true map true]',
  ],
  [
    'list (quote .name .none 1) (squote "a") (cat "a" 1) (title "ab c-d") (upper "a")',
    '["web-1" "1" \'a\' a 1 Ab C-D A]',
  ],
  [
    'list (trimAll "-x" "-a-x") (trimPrefix "web" .name) (trimSuffix "1" .name) (nospace "a b")',
    '[a -1 web- ab]',
  ],
  [
    'list (trunc 2 .name) (trunc -2 .name) (substr 1 3 .name) (replace "" "." "ab") (repeat 2 "x")',
    '[we -1 eb .a.b. xx]',
  ],
  ['list (contains "b-" .name) (hasPrefix "e" .name) (hasSuffix "1" .name)', '[true false true]'],
  ['"a\\nb" | nindent 2', '\n  a\n  b'],
  [
    'list (splitList "-" .name) (split "-" .name)._1 (join "+" .ports) (toStrings (list 1))',
    '[[web 1] 1 http+dns+http [1]]',
  ],
  ['list (regexMatch "^w" .name) (regexFind "\\\\d" .name) (regexFindAll "[a-z]" .name 2)', '[true 1 [w e]]'],
  [
    'list (regexReplaceAll "(\\\\w+)-" .name "${1}$1x") (regexReplaceAllLiteral "b*" .name "$")',
    '[web1 $w$e$-$1$]',
  ],
  [
    'list (add .count "2" 1.9) (sub 1 2) (mul 2 3) (div -7 2) (mod 7 2) (max 1 "5") (int "x") (atoi "08")',
    '[6 -1 6 -3 1 5 0 8]',
  ],
  [
    'list (addf 0.1 0.2) (divf 0.3 0.1) (divf 1000 3) (floor 1.9) (ceil 1.1) (round 2.345 1)',
    '[0.3 3 333.3333333333333 1 2 2.3]',
  ],
  [
    'list (until 2) (untilStep 5 0 -2) (untilStep 0 5 0) (add1 9223372036854775807)',
    '[[0 1] [5 3 1] [] -9223372036854775808]',
  ],
  [
    'list (first .ports) (last .nothing) (rest .ports) (uniq .ports) (without .ports "http")',
    '[http <nil> [dns http] [http dns] [dns]]',
  ],
  [
    'list (append .nothing 1) (concat (list 1) (list (list 2))) (has "dns" .ports) (slice .ports 1 2)',
    '[[1] [1 [2]] true [dns]]',
  ],
  [
    'list (sortAlpha .ports) (sortAlpha .name) (compact (list 0 "a")) (reverse (list 1 2))',
    '[[dns http http] [web-1] [a] [2 1]]',
  ],
  [
    'list (get .labels "no") (hasKey .labels "app") (pick .labels "app") (omit .labels "app")',
    '[ true map[app:shop] map[tier:front]]',
  ],
  [
    'list (dig "labels" "no" "d" .) (pluck "app" .labels .labels) (keys .labels | sortAlpha)',
    '[d [shop shop] [app tier]]',
  ],
  ['merge (dict "app" "" "tier" "own") .labels', 'map[app:shop tier:own]'],
  ['mergeOverwrite (dict "a" (dict "x" 1 "y" 1)) (dict "a" (dict "x" 2))', 'map[a:map[x:2 y:1]]'],
  [
    'list (toJson (dict "b" .count "a" "<")) (fromJson "[1.0]") (b64enc "é" | b64dec)',
    '[{"a":"\\u003c","b":3} [1] é]',
  ],
  ['sha256sum "" | trunc 8', 'e3b0c442'],
  [
    'toDate "2006-01-02T15:04:05Z07:00" "2030-01-02T03:04:05Z" | dateModify "-1.5h" | unixEpoch',
    '1893548045',
  ],
])('%s', (call, printed) => {
  expect(render(`{{ ${call} }}`)).toBe(printed);
});

test('the time and all chance come from the surroundings', () => {
  expect(render('{{ now | date "Mon 02 Jan 2006 03:04:05.000PM Z07:00" }}')).toBe(
    'Mon 04 Mar 2030 05:06:07.080PM Z',
  );
  const draws = '{{ randInt 10 20 }} {{ randNumeric 3 }} {{ uuidv4 }}';
  expect(render(draws, {}, () => 0)).toBe('10 000 00000000-0000-4000-8000-000000000000');
  expect(render(draws, {}, () => 0.9999)).toBe('19 999 ffffffff-ffff-4fff-bfff-ffffffffffff');
});
