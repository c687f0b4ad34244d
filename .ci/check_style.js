// Checks a style sheet's syntax, and each value against its property's grammar.
const fs = require("fs");
const css = require("css-tree");

const file = process.argv[2];

function complain(line, message) {
  console.error(`${file}:${line}: ${message}`);
  process.exitCode = 1;
}

const sheet = css.parse(fs.readFileSync(file, "utf8"), {
  positions: true,
  onParseError: (error) => complain(error.line, error.message),
});
css.walk(sheet, {
  visit: "Declaration",
  enter(declaration) {
    // A variable's value is known only in the browser.
    if (/--/.test(css.generate(declaration))) return;
    const { error } = css.lexer.matchDeclaration(declaration);
    if (error) complain(declaration.loc.start.line, error.message);
  },
});
