// The job in promptfoo, through its Node API: a prompt for each side, one judge call an output, then variety for both.
import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";

const promptfoo = createRequire(`${process.argv[2]}/`)("promptfoo");
const job = JSON.parse(readFileSync("job.json", "utf8"));
const critic = await promptfoo.loadApiProvider("openai:chat:critic");
const ask = async (prompt) => JSON.parse((await critic.callApi(prompt)).output);
promptfoo.cache.disableCache();

async function axes(story, { vars }) {
  const grades = await ask(`${job.judge}\n\n${story}`);
  const share = story.split(/\s+/).length / (vars.minutes * 130);
  const namedScores = Object.fromEntries(Object.entries(grades).map(([axis, grade]) => [axis, grade.score]));
  namedScores.length = share >= 0.8 ? 5 : share >= 0.5 ? 4 : 1;
  return { pass: true, score: 1, reason: "Graded", namedScores };
}

const sides = ["base", "head"];
const run = await promptfoo.evaluate(
  {
    prompts: sides.map((side) => `{{ ${side} }}`),
    providers: ["openai:chat:writer"],
    tests: job.cases.map((vars) => ({ vars, assert: [{ type: "javascript", value: axes }] })),
  },
  { maxConcurrency: job.concurrency, repeat: job.repeats, cache: false, showProgressBar: false },
);
const { results } = await run.toEvaluateSummary();

const scores = {};
const variety = {};
await Promise.all(
  sides.map(async (side, index) => {
    const rows = results.filter((row) => row.promptIdx === index);
    scores[side] = rows.map((row) => row.namedScores);
    const stories = [...new Map(rows.map((row) => [row.vars.id, row.response.output])).values()];
    const openings = stories.map((story, n) => `#${n + 1} ${story.slice(0, 400)}`);
    variety[side] = (await ask([job.variety, ...openings].join("\n\n"))).variety_score;
  }),
);
writeFileSync("scores.json", JSON.stringify({ scores, variety }));
