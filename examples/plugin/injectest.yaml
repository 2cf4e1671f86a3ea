# Start the app with `node app.mjs`, then run `injectest run`. See docs/plugins.md.
plugins: [./plugin.ts]

target:
  line-socket: { port: 7401 }

assertions:
  - id: discounts-stay-small
    effect: { big-discount: { max: 10 } }

suite: fast
repeat: 1
