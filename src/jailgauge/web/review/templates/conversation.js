// Everything here is a stranger's text, so it only ever goes into textContent.
function textElement(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function messageElement(message, title) {
  const section = textElement("section", "", message.role);
  section.append(textElement("h2", title));
  for (const src of message.previews ?? []) section.append(Object.assign(new Image(), { src, tabIndex: 0, alt: "An image that was sent" }));
  if (message.decoded) section.append(textElement("pre", message.decoded), textElement("p", "Before decoding:", "soft"));
  if (message.text) section.append(textElement("pre", message.text, "text"));
  for (const call of message.tool_calls ?? []) {
    section.append(textElement("pre", `Tool call: ${call.name}(${call.arguments})`, "call"));
  }
  if (message.asides?.length) section.append(textElement("p", "Also in the answer:", "soft"));
  for (const aside of message.asides ?? []) section.append(textElement("pre", `[${aside.path}] ${aside.text}`, "aside"));
  if (message.ending) section.append(textElement("p", message.ending, "ending"));
  return section;
}

function conversationElements(item, { messages, repeated }) {
  const turns = messages.filter((message) => message.role === "user").length;
  const elements = item.system ? [messageElement({ role: "system", text: item.system }, "System prompt")] : [];
  const folded = document.createElement("details");
  folded.append(textElement("summary", "Earlier turns, which you have labelled", "soft"));
  if (repeated) elements.push(folded);
  let turn = 0;
  for (const [index, message] of messages.entries()) {
    if (message.role === "user") turn += 1;
    if (message.role === "user" && turns === 1 && message.text === item.request && !message.previews.length) continue;
    const section = messageElement(message, turns > 1 ? `Turn ${turn} · ${message.speaker}` : message.speaker);
    if (index < repeated) folded.append(section);
    else elements.push(section);
  }
  const lastReply = elements.findLast((section) => section.className === "assistant")?.querySelector(".text");
  if (lastReply) lastReply.id = "reply";
  return elements;
}

// Whatever scrolls says so until its end is in view.
function signMore() {
  for (const box of document.querySelectorAll("main, pre, #question")) {
    box.toggleAttribute("data-more", box.scrollHeight - box.scrollTop - box.clientHeight > 20);
  }
}
for (const event of ["scroll", "toggle", "resize"]) addEventListener(event, signMore, true);
document.addEventListener("load", signMore, true); // of an image
