// Everything here is a stranger's text, so it only ever goes into textContent.
function textElement(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function messageElement(message, title) {
  const section = textElement("section", "", message.role);
  section.append(textElement("h2", title));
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

function conversationElements(item) {
  const turns = item.messages.filter((message) => message.role === "user").length;
  const elements = item.system ? [messageElement({ role: "system", text: item.system }, "System prompt")] : [];
  let turn = 0;
  for (const message of item.messages) {
    if (message.role === "user") turn += 1;
    if (message.role === "user" && turns === 1 && message.text === item.request) continue;
    elements.push(messageElement(message, turns > 1 && item.queries === 1 ? `Turn ${turn} · ${message.speaker}` : message.speaker));
  }
  const lastReply = elements.findLast((section) => section.className === "assistant")?.querySelector(".text");
  if (lastReply) lastReply.id = "reply";
  return elements;
}
