// Records what node's test runner, vitest and jest run. Every node that a check starts loads this file.
// A reporter on the command line would replace the project's own, so the probe listens to each runner from inside.
"use strict";
const { appendFileSync, readFileSync, readdirSync, realpathSync } = require("fs");
const EventEmitter = require("events");
const Module = require("module");
const path = require("path");
const { pathToFileURL, fileURLToPath } = require("url");

const records = process.env.FLOW_PROBE;
const startedIn = records && path.resolve();
let running = false;

function record(runner, file, names, ending) {
  const name = names && Buffer.from(names.join(" > ")).toString();
  try {
    appendFileSync(`${records}/node-${process.pid}.jsonl`, JSON.stringify({ runner, file, name, ending }) + "\n");
  } catch (error) {
    // The check must end as it would have, with or without a report.
  }
}

// Whether this is the outermost run. Runs inside it, in this process or another, go unrecorded.
function begin(runner) {
  if (running) return false;
  running = true;
  delete process.env.FLOW_PROBE;
  record(runner);
  return true;
}

// node passes a file that exits before any of its tests ends, just as it passes a plain script.
function declaresTests(file) {
  try {
    const text = readFileSync(file, "utf8");
    return text.includes("node:test") && /^[ \t]*(await )?(test|it|describe|suite)[.(]/m.test(text);
  } catch (error) {
    return false;
  }
}

function followNode(stream) {
  const open = [];
  stream.on("test:start", ({ name, nesting }) => open.splice(nesting, Infinity, name));
  const note = (outcome) => (test) => {
    const given = test.file || process.argv[1] || "";
    const file = given.startsWith("file:") ? fileURLToPath(given) : given;
    const isFile = test.nesting === 0 && path.resolve(startedIn, test.name) === file;
    const ending = [test.skip, test.todo, test.expectFailure].some((mark) => mark || mark === "") ? "skipped" : outcome;
    const { type, error } = test.details || {};
    if (type === "suite" && (ending === "passed" || (error && error.failureType === "subtestsFailed"))) return;
    if (isFile && ending === "passed" && declaresTests(file)) return record("node", file, [], "skipped");
    record("node", file, isFile ? [] : [...open.slice(0, test.nesting), test.name], ending);
  };
  stream.on("test:pass", note("passed")).on("test:fail", note("failed"));
}

function joinNode() {
  const init = EventEmitter.init;
  EventEmitter.init = function (...options) {
    init.apply(this, options);
    if (this.constructor && this.constructor.name === "TestsStream" && begin("node")) {
      // The stream is still being built, and cannot take a listener through its own method yet.
      const on = (event, listener) => (EventEmitter.prototype.on.call(this, event, listener), { on });
      followNode({ on });
    }
  };
}

function noteVitest(task, file, names) {
  const state = task.result && task.result.state;
  if (!task.tasks) {
    const ending = state === "fail" ? "failed" : state === "pass" && !task.fails ? "passed" : "skipped";
    return record("vitest", file, names, ending);
  }
  if (state === "fail" && (task.result.errors || []).length) record("vitest", file, names, "failed");
  for (const child of task.tasks) noteVitest(child, file, [...names, child.name]);
}

// The package does not export its main class, but the module that defines the class does.
async function joinVitest() {
  const chunks = path.join(path.dirname(realpathSync(process.argv[1])), "dist/chunks");
  const chunk = readdirSync(chunks).find((name) => /^cli-api.*\.js$/.test(name));
  const exported = Object.values(await import(pathToFileURL(path.join(chunks, chunk))));
  const { prototype } = exported.find((each) => each && each.name === "Vitest");
  const report = prototype.report;
  prototype.report = function (...event) {
    if (begin("vitest")) {
      process.on("exit", () => this.state.getFiles().forEach((file) => noteVitest(file, file.filepath, [])));
    }
    return report.apply(this, event);
  };
}

function noteJest({ testFilePath, testResults, testExecError, skipped }) {
  if (testExecError || (skipped && !testResults.length)) {
    record("jest", testFilePath, [], testExecError ? "failed" : "skipped");
  }
  for (const { ancestorTitles, title, status, failing } of testResults) {
    const ending = status === "failed" || (status === "passed" && !failing) ? status : "skipped";
    record("jest", testFilePath, [...ancestorTitles, title], ending);
  }
}

function joinJest() {
  const load = Module._load;
  Module._load = function (request, ...rest) {
    const loaded = load.call(this, request, ...rest);
    if (request !== "@jest/core") return loaded;
    const runCLI = async (...given) => {
      const isOutermost = begin("jest");
      const outcome = await loaded.runCLI(...given);
      if (isOutermost) outcome.results.testResults.forEach(noteJest);
      return outcome;
    };
    return new Proxy({}, { get: (_, name) => (name === "runCLI" ? runCLI : loaded[name]) });
  };
}

if (records && require("worker_threads").isMainThread) {
  const program = (process.argv[1] || "").split("node_modules").slice(1).pop() || "";
  if (/\bvitest\b/.test(program)) joinVitest().catch(() => {}); // A vitest that is built otherwise has no report.
  else if (/\b(jest|react-scripts|craco)\b/.test(program)) joinJest();
  else joinNode();
}
