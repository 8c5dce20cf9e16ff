// Formulas, the blanks and their buttons, and the first page's prediction.
const settings = JSON.parse(document.getElementById("settings").textContent);
const root = new URL(settings.root, location.href);
const about = document.querySelector(".about");
const assignment = about?.dataset.assignment;
const prefix = `nnlm ${root.pathname} ${assignment} `; // Both languages share one set of answers.
const answers = {}; // By grade id. If the browser refuses to store them, they can still be checked and downloaded.
const say = (key, fields) => settings.words[key].replace(/\{(\w+)\}/g, (_, name) => fields[name]);
const load = (path) => fetch(new URL(path, location.href), { cache: "no-cache" }).then((response) => response.json());
const blanks = [...document.querySelectorAll(".blank")];
let worker;
let queue = Promise.resolve();

function setFormulas(element) {
  for (const span of element.querySelectorAll(".math:not(:has(*))")) {
    katex.render(span.textContent, span, { displayMode: span.matches(".display"), throwOnError: false, strict: false });
  }
}

function show(box, text) {
  box.textContent = text;
  box.dataset.mark = text.charAt(0);
}

// A verdict is about the code that was checked, which takes in all the blanks above its own.
function forget(outdated) {
  for (const blank of outdated.filter((each) => each.querySelector("[name=check]"))) {
    show(blank.querySelector("[role=status]"), "");
    blank.changes = (blank.changes ?? 0) + 1;
  }
}

// Only ending Python stops every endless loop. It is then asked again, and told which step was slow.
function attempt(request, resolve, reject) {
  const folder = new URL(`../${assignment}.zip`, location.href).href;
  const end = () => (worker = void worker.terminate());
  let timer;
  worker ??= new Worker(new URL("worker.js", import.meta.url), { type: "module" });
  worker.onerror = (event) => (end(), reject(event.message ?? "worker.js"));
  worker.onmessage = ({ data }) => {
    clearTimeout(timer);
    if (data.error) end(), reject(data.error);
    else if ("reply" in data) resolve(data.reply);
    else if (data.seconds) {
      const again = { ...request, stopped: [...request.stopped, data.step] };
      timer = setTimeout(() => (end(), attempt(again, resolve, reject)), 1000 * data.seconds);
    }
  };
  worker.postMessage({ files: { components: `${root}components/`, folder, assignment }, request });
}

// One request at a time. A failure is shown in the box, and gives undefined.
function ask(request, box) {
  show(box, say(worker ? "working" : "loading"));
  const whole = { ...request, answers: { ...answers }, stopped: [] };
  const send = () => new Promise((resolve, reject) => attempt(whole, resolve, reject));
  return (queue = queue.then(send).catch((error) => show(box, say("failed", { error }))));
}

function connect(blank) {
  const { id, name, kind } = blank.dataset;
  const [area, result, hint, solution] = ["textarea", "[role=status]", ".hint", ".solution"].map((each) => blank.querySelector(each));
  const stub = area.defaultValue;
  const extraKeys = { Tab: "indentMore", "Shift-Tab": "indentLess", "Ctrl-/": "toggleComment", "Cmd-/": "toggleComment" };
  extraKeys["Shift-Enter"] = () => blank.querySelector("[name=check]")?.click();
  extraKeys.Esc = () => blank.querySelector("button")?.focus();
  const look = { mode: kind === "code" ? "python" : null, lineNumbers: kind === "code", lineWrapping: true };
  area.value = answers[id] ?? stub;
  const editor = CodeMirror.fromTextArea(area, { ...look, extraKeys, indentUnit: 4, viewportMargin: Infinity, screenReaderLabel: name });
  let hints = 0;
  editor.on("change", () => {
    answers[id] = editor.getValue();
    show(result, "");
    if (kind === "code") forget(blanks.slice(blanks.indexOf(blank)));
    try {
      if (answers[id] === stub) localStorage.removeItem(prefix + id);
      else localStorage.setItem(prefix + id, answers[id]);
    } catch {
      show(result, say("not_kept"));
    }
  });
  addEventListener("storage", ({ key, newValue }) => key === prefix + id && editor.setValue(newValue ?? stub));
  const actions = {
    async check() {
      const checked = blank.changes;
      const reply = await ask({ action: "check", name }, result);
      if (reply) show(result, blank.changes === checked ? reply : "");
    },
    async hint() {
      const reply = await ask({ action: "hint", name, number: ++hints }, hint);
      if (reply) show(hint, reply);
    },
    async solution() {
      if (kind !== "code" && [stub, ""].includes(editor.getValue().trim())) return show(result, say("write_first"));
      solution.innerHTML ||= (await load("solutions.json"))[name];
      solution.hidden = !solution.hidden;
      setFormulas(solution);
    },
    reset: () => confirm(say("sure")) && editor.setValue(stub),
  };
  for (const button of blank.querySelectorAll("button")) button.onclick = actions[button.name];
}

async function download() {
  const box = about.querySelector("[role=status]");
  const zip = await ask({ action: "download" }, box);
  if (!zip) return;
  const href = URL.createObjectURL(new Blob([zip], { type: "application/zip" }));
  Object.assign(document.createElement("a"), { href, download: `${assignment}.zip` }).click();
  show(box, say("downloaded"));
}

// A few lines here spare the first page the loading of Python.
function predict({ vocab, size, table, layers }, text) {
  const idOf = (word) => vocab.findIndex((each) => each.toLowerCase() === word);
  const cut = (piece) => (idOf(piece) < 0 ? piece.match(/[\p{L}\p{M}\p{N}]+(?:'(?!s\b)\p{L}+)*|'s\b|./gu) : piece);
  const ids = (text.toLowerCase().replaceAll("’", "'").match(/\S+/g) ?? []).flatMap(cut).map((word) => [word, idOf(word)]);
  const unknown = ids.find(([, id]) => id < 0);
  if (unknown || ids.length !== size) return unknown ? say("unknown", { word: unknown[0] }) : say("count", { size });
  const apply = ([weights, bias], state) => bias.map((b, j) => state.reduce((sum, s, i) => sum + s * weights[i][j], b));
  const hidden = apply(layers[0], ids.flatMap(([, id]) => table[id])).map((z) => 1 / (1 + Math.exp(-z)));
  const shares = apply(layers[1], hidden).map(Math.exp);
  const total = shares.reduce((a, b) => a + b);
  const ranked = vocab.map((word, id) => [word, shares[id] / total]).sort((a, b) => b[1] - a[1]);
  return ranked.slice(0, 5).map(([word, share]) => `${word.padEnd(11)} ${share.toFixed(2)} ${"█".repeat(Math.round(20 * share))}`).join("\n");
}

setFormulas(document);
if (about) {
  const note = (key, value) => {
    if (!key?.startsWith(prefix)) return;
    answers[key.slice(prefix.length)] = value ?? undefined;
    forget(blanks); // Another tab may have changed an earlier notebook.
  };
  try {
    Object.entries(localStorage).forEach(([key, value]) => note(key, value));
  } catch {
    show(about.querySelector("[role=status]"), say("not_kept"));
  }
  addEventListener("storage", ({ key, newValue }) => note(key, newValue));
  addEventListener("pageshow", ({ persisted }) => persisted && location.reload()); // It may have missed answers.
  blanks.forEach(connect);
  about.querySelector("button").onclick = download;
}
const context = document.getElementById("context");
if (context) {
  const model = await load(`${root}model.json`);
  context.oninput = () => (document.getElementById("prediction").textContent = predict(model, context.value));
  context.oninput();
}
