// The telephone of "Try it".

import { bringIntoView } from "./console.js";

const byId = (id) => document.getElementById(id);
const OUTCOMES = { completed: "Served", transferred: "Transferred", abandoned: "Hung up" };
let socket = null;
let here = null;
const visited = new Set();

function send(message) {
  if (socket?.readyState === WebSocket.OPEN) socket.send(message);
}

function show(className, text) {
  const line = Object.assign(document.createElement("li"), { className, textContent: text });
  byId("transcript").append(line);
  byId("transcript").scrollTop = byId("transcript").scrollHeight;
  return line;
}

function enter(state) {
  const ways = [...document.querySelectorAll(".arrow")].filter((way) => way.dataset.to === state);
  const from = (source) => ways.find((way) => way.dataset.from === source);
  (from(here) ?? ways.find((way) => visited.has(way.dataset.from)) ?? from(""))?.classList.add("lit");
  for (const box of document.querySelectorAll(".box")) {
    if (box.classList.toggle("current", box.dataset.state === state)) {
      box.classList.add("visited");
      bringIntoView(box);
    }
  }
  visited.add((here = state));
}

const reports = {
  began() {
    byId("status").textContent = "Connected";
    byId("controls").disabled = false;
    if (byId("level").hidden) byId("words").text.focus();
  },
  prompt({ text, states }) {
    states.forEach(enter);
    if (text) show("bubble", text);
  },
  heard({ text, keyed, status, meaning }) {
    if (text) show("bubble caller", keyed ? `Keys: ${text}` : text);
    show(`pill ${status}`, meaning);
  },
  note: ({ text }) => show("note", text),
  error: ({ text }) => show("notice bad", text),
  ended({ outcome, text, call }) {
    const line = show("note ended", `${OUTCOMES[outcome] ?? "Failed"}${text ? `: ${text}` : ""}. `);
    const link = { href: `/calls/${call}`, textContent: "Open the call" };
    if (call) line.append(Object.assign(document.createElement("a"), link));
  },
};

function setCalling(isCalling, status) {
  byId("talk").hidden = byId("type").hidden = isCalling;
  byId("hang-up").hidden = !isCalling;
  byId("controls").disabled = byId("level").hidden = true;
  byId("status").textContent = status;
  byId(isCalling ? "hang-up" : "talk").focus();
}

async function connect(context, microphone) {
  await context.audioWorklet.addModule("/static/handset.js");
  const handset = new AudioWorkletNode(context, "handset", {
    channelCount: 1,
    channelCountMode: "explicit",
    outputChannelCount: [1],
  });
  handset.connect(context.destination);
  if (microphone) context.createMediaStreamSource(microphone).connect(handset);
  byId("level").hidden = !microphone;
  handset.port.onmessage = ({ data }) => {
    if (byId("controls").disabled) return;
    send(data);
    byId("level").value = Math.sqrt(Math.max(0, ...data) / 32768);
  };
  socket = new WebSocket(`ws://${location.host}/try/line`);
  socket.binaryType = "arraybuffer";
  socket.onopen = () => send(JSON.stringify(Object.fromEntries(new FormData(byId("setup")))));
  socket.onmessage = ({ data }) => {
    if (data instanceof ArrayBuffer) return handset.port.postMessage(data);
    const report = JSON.parse(data);
    reports[report.kind](report);
  };
  const { wasClean } = await new Promise((resolve) => (socket.onclose = resolve));
  if (!wasClean) throw new Error("the console does not answer");
}

async function call(withMicrophone) {
  setCalling(true, "Getting ready…");
  byId("transcript").replaceChildren();
  for (const part of document.querySelectorAll(".box, .arrow")) {
    part.classList.remove("current", "visited", "lit");
  }
  // A telephone line cancels echo, but leaves noise and loudness as they are.
  const audio = { echoCancellation: true, noiseSuppression: false, autoGainControl: false };
  let context, microphone;
  try {
    context = new AudioContext({ sampleRate: 8000 });
    microphone = withMicrophone ? await navigator.mediaDevices.getUserMedia({ audio }) : null;
    await connect(context, microphone);
  } catch (error) {
    const what = withMicrophone && !microphone ? "No microphone" : "The call failed";
    show("notice bad", `${what}: ${error.message}`);
  } finally {
    microphone?.getTracks().forEach((track) => track.stop());
    context?.close();
    here = socket = null;
    visited.clear();
    setCalling(false, "Ended");
  }
}

byId("talk").onclick = () => call(true);
byId("type").onclick = () => call(false);
byId("hang-up").onclick = () => send(JSON.stringify({ hang_up: true }));
byId("setup").onsubmit = (event) => event.preventDefault();
byId("words").onsubmit = (event) => {
  event.preventDefault();
  send(JSON.stringify({ text: event.target.text.value }));
  event.target.reset();
};
for (const button of document.querySelectorAll(".keypad button")) {
  button.onclick = () => send(JSON.stringify({ key: button.dataset.key }));
}
