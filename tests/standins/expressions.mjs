// Reads [jobs, contexts] as JSON, and writes the jobs once for each context, with every ${{ }} evaluated.
import { readFileSync } from "node:fs";
import { Evaluator, Lexer, Parser, data } from "@actions/expressions";
import { falsy } from "@actions/expressions/result";

const [jobs, contexts] = JSON.parse(readFileSync(0, "utf8"));
const cancelled = { name: "cancelled", minArgs: 0, maxArgs: 0, call: () => new data.BooleanData(false) };

function evaluate(source, context) {
  const expression = new Parser(new Lexer(source).lex().tokens, Object.keys(context), [cancelled]).parse();
  const values = JSON.parse(JSON.stringify(context), data.reviver);
  return new Evaluator(expression, values, new Map([["cancelled", cancelled]])).evaluate();
}

function fill(key, text, context) {
  if (key === "runs" || key === "cancel-in-progress") return !falsy(evaluate(text.slice(3, -2), context));
  return text.replace(/\$\{\{(.*?)\}\}/gs, (_, source) => evaluate(source, context).coerceString());
}

const filled = (context) =>
  JSON.parse(JSON.stringify(jobs), (key, value) => (typeof value === "string" ? fill(key, value, context) : value));
const runs = Object.entries(contexts).map(([label, context]) => [label, filled(context)]);
console.log(JSON.stringify(Object.fromEntries(runs)));
