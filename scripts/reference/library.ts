import ts from "typescript";
import { blocks, code, described, list } from "./markdown.ts";

const ENTRIES = {
  injectest: "src/index.ts",
  "injectest/defenses": "src/defenses/index.ts",
  "injectest/prompt-eval": "src/workflows/compat/prompt-eval/index.ts",
};

const oneLine = (text: string): string => text.replace(/\/\*\*.*?\*\//gs, "").replace(/\s+/g, " ");
const parameterName = ({ name }: ts.ParameterDeclaration): string =>
  ts.isIdentifier(name) ? name.text : "options";

export function libraryPage(): string {
  const { config } = ts.readConfigFile("tsconfig.json", ts.sys.readFile);
  const { options } = ts.convertCompilerOptionsFromJson(config.compilerOptions, ".");
  const program = ts.createProgram(Object.values(ENTRIES), options);
  const checker = program.getTypeChecker();
  const docOf = (symbol: ts.Symbol, what: string): string =>
    described(ts.displayPartsToString(symbol.getDocumentationComment(checker)), what);
  /** A long inferred type is no help to a reader, and its order changes with unrelated code. */
  function printed(type: ts.Type): string {
    const text = checker.typeToString(checker.getNonNullableType(type)).replaceAll(" | undefined", "");
    if (text.length < 60) return text;
    return text.endsWith("[]") ? "object[]" : text.startsWith('"') ? "string" : "object";
  }

  function membersOf(type: ts.Type, owner: string): string {
    return list(
      checker.getPropertiesOfType(type).map((member) => {
        const node = member.declarations?.[0];
        // A member of a zod schema has no type in the source.
        const signature =
          node && ts.isTypeElement(node)
            ? oneLine(node.getText()).trim().replace(/;$/, "")
            : `${member.name}${member.flags & ts.SymbolFlags.Optional ? "?" : ""}: ${printed(checker.getTypeOfSymbol(member))}`;
        return `${code(signature)}. ${docOf(member, `${owner}.${member.name}`)}`;
      }),
    );
  }

  function functionOf(name: string, node: ts.FunctionDeclaration, exported: string[]): string[] {
    const parameters = node.parameters.map((parameter) => {
      const type = parameter.type
        ? oneLine(parameter.type.getText())
        : printed(checker.getTypeAtLocation(parameter));
      return `${parameterName(parameter)}${parameter.initializer || parameter.questionToken ? "?" : ""}: ${type}`;
    });
    const signature = `function ${name}(${parameters.join(", ")}): ${node.type?.getText()};`.replace(
      "ConfigInput",
      "Config",
    );
    // An exported type of options has a section of its own.
    const bag = node.parameters.find((one) => parameterName(one) === "options")?.type;
    const own = bag && !exported.includes(bag.getText()) && membersOf(checker.getTypeFromTypeNode(bag), name);
    return [`\`\`\`text\n${signature}\n\`\`\``, own ? `Its options:\n\n${own}` : ""];
  }

  const sections = Object.entries(ENTRIES).map(([title, file]) => {
    const module = checker.getSymbolAtLocation(program.getSourceFile(file) as ts.SourceFile) as ts.Symbol;
    const symbols = checker.getExportsOfModule(module);
    const names = symbols.map(({ name }) => name);
    const parts = symbols.map((alias) => {
      const symbol = alias.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(alias) : alias;
      const node = symbol.declarations?.at(-1) as ts.Declaration;
      const head = blocks(`### ${code(alias.name)}`, docOf(symbol, `${file}: ${alias.name}`));
      if (ts.isFunctionDeclaration(node))
        return { isType: false, text: blocks(head, ...functionOf(alias.name, node, names)) };
      if (ts.isClassDeclaration(node) || ts.isVariableDeclaration(node)) return { isType: false, text: head };
      // A large type names the page that describes it.
      const see = ts.getJSDocTags(node).find(({ tagName }) => tagName.text === "see");
      const page = /docs\/reference\/(\S+)|schemas\/\S+/.exec(see?.getText() ?? "");
      const type = checker.getDeclaredTypeOfSymbol(symbol);
      const body = page
        ? `See [${page[1]?.split("#")[0] ?? page[0]}](${page[1] ?? `../../${page[0]}`}).`
        : type.isUnion()
          ? code(oneLine((node as ts.TypeAliasDeclaration).type.getText()).trim())
          : membersOf(type, alias.name);
      return { isType: true, text: blocks(head, body) };
    });
    parts.sort((a, b) => Number(a.isType) - Number(b.isType));
    return blocks(`## ${code(title)}`, ...parts.map(({ text }) => text));
  });
  return blocks(
    "# Library",
    "The package has three entry points: [`injectest`](#injectest) runs scans and checks texts, [`injectest/defenses`](#injectestdefenses) protects an app, and [`injectest/prompt-eval`](#injectestprompt-eval) stands in for that tool's library. All are ES modules with types. Under each, the functions come first and the types follow.",
    ...sections,
  );
}
