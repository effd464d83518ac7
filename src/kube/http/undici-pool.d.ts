// undici's entry point also loads fetch, WebSocket, caches and mocks, which takes a tenth of a second.
declare module 'undici/lib/dispatcher/pool.js' {
  export { Pool as default } from 'undici';
}
