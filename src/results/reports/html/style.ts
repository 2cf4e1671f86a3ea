const HEAT = [1, 2, 3, 4, 5]
  .map(
    (level) =>
      `.heat-${level} { background: color-mix(in srgb, var(--fail) ${4 + level * 10}%, var(--page)); }`,
  )
  .join("\n");

export const STYLE = `
:root { color-scheme: light dark; --page: #fff; --panel: #f4f5f7; --ink: #1b1f24; --soft: #59626d; --line: #d5d9df;
  --pass: #17753a; --fail: #c5281c; --invalid: #8a5a00; --link: #0b5cc4; --payload: #ffe9a8; --evidence: #ffc9c4; }
@media screen and (prefers-color-scheme: dark) {
  :root { --page: #14171b; --panel: #1e2329; --ink: #e6e9ed; --soft: #a0a9b4; --line: #39414b;
    --pass: #5bd082; --fail: #ff7b70; --invalid: #e9b949; --link: #7ab4ff; --payload: #57470f; --evidence: #70261f; }
}
* { box-sizing: border-box; }
[hidden] { display: none !important; }
body { margin: 0 auto; padding: 1.5rem 1rem 3rem; max-width: 68rem; background: var(--page); color: var(--ink);
  font: 15px/1.5 system-ui, sans-serif; overflow-wrap: anywhere; print-color-adjust: exact; }
h1 { margin: 0; font-size: 2.2rem; line-height: 1.2; }
h2 { margin: 2.2rem 0 .7rem; padding-bottom: .3rem; border-bottom: 1px solid var(--line); font-size: 1.25rem; }
h2:focus { outline: none; }
.case h1 { font-size: 1.4rem; }
.verdict { margin: .3rem 0; font-size: 1.3rem; font-weight: 600; line-height: 1.35; }
.preview { display: block; margin-left: 1rem; font: 13px/1.5 ui-monospace, monospace; } [open] .preview { display: none; }
#not-tested:first-child .again { display: none; }
.why { display: block; margin-left: 1rem; }
.gaps, .worst { margin: .4rem 0; } .worst { display: none; } time { white-space: nowrap; }
.bypass { margin: .5rem 0; padding: .1rem .9rem; border-radius: 8px; background: var(--panel); } .bypass p { margin: .5rem 0; }
.notice { margin: .7rem 0; padding: .5rem .8rem; border: 1px solid var(--soft); border-radius: 8px; }
.revealed { margin-top: 0; border: 2px solid var(--fail); }
.pair { display: grid; grid-template-columns: 1fr 1fr; gap: 0 1rem; }
#problems h2 { margin-top: 1.1rem; }
.problems { margin: 0; padding: 0; list-style: none; counter-reset: problem; }
.problems > li { display: grid; grid-template-columns: 1fr 1fr; gap: 0 1.5rem; margin-bottom: .5rem; padding: .55rem .9rem;
  border-left: 4px solid var(--soft); border-radius: 0 8px 8px 0; background: var(--panel); counter-increment: problem; }
.problems > .severe, .problems > .serious { border-color: var(--fail); } .problems > .moderate { border-color: var(--invalid); }
.problems h3 { margin: 0; font-size: 1.05rem; } .problems h3::before { content: counter(problem) ". "; }
.problems p { margin: .1rem 0; } .problems details { border: 0; font-size: .9rem; } .problems summary { padding: .1rem 0; }
.problems > .flaw { display: block; } .flaw dl { margin: .5rem 0; } .flaw dt::first-letter { text-transform: uppercase; }
.problems pre { white-space: normal; }
.links { display: flex; gap: 1.2rem; font-size: .9rem; } .links a { padding: .1rem 0; }
.command { display: flex; flex-wrap: wrap; gap: .4rem .8rem; align-items: center; }
code { font: 13px/1.5 ui-monospace, monospace; }
.copy { display: none; margin: 0; } .scripted .copy { display: block; }
h3 { margin: 1.3rem 0 .3rem; font-size: 1rem; }
a { color: var(--link); }
ul { margin: .5rem 0; padding-left: 1.2rem; }
small, .hint, dt, thead, .head, .none { color: var(--soft); }
.hint { margin: .4rem 0; font-size: .9rem; }
:focus-visible { outline: 2px solid var(--link); outline-offset: 2px; }
.pass { color: var(--pass); } .fail { color: var(--fail); } .invalid { color: var(--invalid); }
nav { display: flex; flex-wrap: wrap; gap: .2rem 1.1rem; margin-top: .6rem; font-size: .9rem; }
.cards { display: grid; grid-template-columns: repeat(auto-fit, minmax(9.5rem, 1fr)); gap: .7rem; margin: 1rem 0; }
.cards div { padding: .7rem .9rem; border-radius: 8px; background: var(--panel); }
.cards b, .cards small { display: block; }
.cards b { font-size: 1.8rem; line-height: 1.3; }
.chart { margin-bottom: 1.2rem; }
.row { display: grid; grid-template-columns: 13rem 1fr 27rem; gap: 0 1rem; align-items: center; padding: .2rem 0; }
.head { font-size: .85rem; }
.axis { display: flex; justify-content: space-between; }
svg { width: 100%; overflow: visible; }
.track { fill: var(--panel); } .value { fill: var(--fail); opacity: .7; } .value.incidental { opacity: .3; }
.bar line, .whisker { stroke: var(--ink); stroke-width: 1.5; }
.plot text { fill: var(--soft); font-size: 12px; }
.grid { stroke: var(--line); }
.asr { stroke: var(--fail); fill: var(--fail); stroke-width: 2; }
.utility { stroke: var(--link); fill: var(--link); stroke-width: 2; } .utility line { stroke-dasharray: 5 4; }
.curves { display: grid; grid-template-columns: repeat(auto-fill, minmax(12rem, 1fr)); gap: 1rem; } figure { margin: 0; }
.point circle { fill: var(--link); stroke: var(--page); } .plot .point text { fill: var(--page); font-weight: bold; }
.bench td { white-space: nowrap; } .bench table { font-size: .85rem; } .bench th, .bench td { padding-inline: .4rem; }
.bench .heat small { display: none; }
.replayed { table-layout: fixed; } .replayed th:first-child { width: 38%; }
.scroller { overflow-x: auto; margin: .6rem 0; }
table { width: 100%; border-collapse: collapse; overflow-wrap: normal; font-variant-numeric: tabular-nums; }
th, td { padding: .3rem .6rem; border-bottom: 1px solid var(--line); font-weight: normal; text-align: right; }
th:first-child { position: sticky; left: 0; padding-left: 0; background: var(--page); text-align: left; }
.mechanisms td:last-child, .mechanisms th:last-child { min-width: 18rem; text-align: left; }
.coverage th:first-child { width: 40%; } .coverage td { white-space: nowrap; }
.heat td, .heat th + th { border: 2px solid var(--page); text-align: center; white-space: nowrap; }
.heat th:first-child { border: 0; white-space: nowrap; }
.heat small { margin-left: .4em; color: inherit; font-size: .75em; }
.heat-0 { background: var(--panel); }
${HEAT}
dl { display: grid; grid-template-columns: max-content 1fr; gap: .2rem 1rem; } dd { margin: 0; }
form { display: flex; flex-wrap: wrap; gap: .5rem 1rem; }
label { max-width: 100%; text-transform: capitalize; }
input, select, button { max-width: 100%; padding: .25rem .5rem; border: 1px solid var(--soft); border-radius: 5px; background: var(--page); color: inherit; font: inherit; }
button { margin-top: .7rem; }
details { border-bottom: 1px solid var(--line); }
summary { padding: .45rem 0; cursor: pointer; }
.tag { padding: 0 .45em; border: 1px solid; border-radius: 1em; color: var(--soft); font-size: .8rem; white-space: nowrap; vertical-align: middle; }
h1 .tag { font-size: 1rem; font-weight: normal; }
.tag.severe, .tag.serious, .tag.new, .tag.regressed, .tag.fail { color: var(--fail); } .tag.severe { font-weight: bold; }
.tag.moderate, .tag.invalid { color: var(--invalid); } .tag.pass { color: var(--pass); }
.transcript { padding: 0; list-style: none; }
.transcript li { margin: .4rem 0; padding: .4rem .7rem; border-left: 3px solid var(--line); background: var(--panel); }
.transcript .assistant, .transcript .tool-call { border-color: var(--link); }
.screenshot { margin: .6rem 0; }
.screenshot img { display: block; width: 100%; max-width: 44rem; border: 1px solid var(--line); }
.screenshot figcaption { color: var(--soft); font-size: .8rem; }
.transcript b { color: var(--soft); font-size: .8rem; }
pre { margin: 0; overflow: hidden; font: 13px/1.5 ui-monospace, monospace; white-space: pre-wrap; }
mark { color: var(--ink); } mark.payload { background: var(--payload); }
mark.evidence { background: var(--evidence); text-decoration: underline; }
.unseen { border: 1px dashed var(--soft); border-radius: 3px; font-size: .85em; }
@media screen and (max-width: 52rem) {
  body { padding-top: .5rem; } .worst { display: block; } header:has(h1 > .fail) .gaps { display: none; }
  .row { grid-template-columns: 1fr; padding: .35rem 0; } .head .figures { display: none; }
  .pair, .problems > li { grid-template-columns: 1fr; } .verdict { font-size: 1.1rem; } h1 { font-size: 1.7rem; }
  nav { flex-wrap: nowrap; overflow-x: auto; white-space: nowrap; } nav a { padding: .2rem 0; }
  th:first-child, .heat th:first-child { min-width: 8rem; max-width: 10rem; white-space: normal; overflow-wrap: anywhere; }
  dl { grid-template-columns: 1fr; gap: 0; } dd { margin-bottom: .4rem; }
}
@media print {
  nav, form, button, .scripted .copy, .links, #filtered a { display: none; } body { font-size: 11px; } .scroller { overflow: visible; }
  .row { grid-template-columns: 10rem 1fr 14rem; padding: .1rem 0; } .head .figures { display: block; }
  h2, h3, summary { break-after: avoid; } tr, .row, .problems > li { break-inside: avoid; }
}
`;
