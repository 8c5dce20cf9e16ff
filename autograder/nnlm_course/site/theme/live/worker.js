// Python, off the page's thread. The first message says where its files are; nnlm_lab/student/browser.py does the rest.
let python;

async function fetched(url) {
  const response = await fetch(url, { cache: "no-cache" }); // A rebuilt site must not get an old copy.
  if (!response.ok) throw new Error(`${url}: ${response.status}`);
  return response.arrayBuffer();
}

async function start({ components, folder, assignment }) {
  const indexURL = `${components}pyodide/`;
  const [{ loadPyodide }, asm] = await Promise.all([import(`${indexURL}pyodide.js`), import(`${indexURL}pyodide.asm.js`)]);
  const loading = loadPyodide({ indexURL, createPyodideModule: asm.default });
  const [pyodide, numpy, course] = await Promise.all([loading, fetched(`${components}numpy.whl`), fetched(folder)]);
  pyodide.unpackArchive(numpy, "wheel", { extractDir: pyodide.runPython("import site; site.getsitepackages()[0]") });
  pyodide.unpackArchive(course, "zip", { extractDir: "/home" });
  pyodide.FS.chdir(`/home/${assignment}`);
  pyodide.runPython("import os, sys; sys.path.insert(0, os.getcwd()); sys.dont_write_bytecode = True");
  return pyodide;
}

onmessage = async ({ data: { files, request } }) => {
  try {
    const pyodide = await (python ??= start(files));
    const { respond } = pyodide.pyimport("nnlm_lab.student.browser");
    const reply = respond(JSON.stringify(request), (step, seconds) => postMessage({ step, seconds }));
    postMessage({ reply: request.action === "download" ? pyodide.FS.readFile(reply) : reply });
  } catch (error) {
    postMessage({ error: String(error).match(/^\w*Error\b.*/gm)?.pop() ?? String(error) });
  }
};
