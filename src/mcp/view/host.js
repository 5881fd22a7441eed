// The view's side of MCP Apps: JSON-RPC with the host, over postMessage.

/**
 * @typedef {object} Entry An event or a free slot, as the tools give it.
 * @property {string} start
 * @property {string} end
 * @property {string} [id]
 * @property {string} [title]
 * @property {boolean} [all_day]
 * @property {string} [calendar]
 * @property {string} [location]
 * @property {string} [status]
 * @property {string} [availability]
 * @property {string} [time_zone]
 * @property {string} [recurrence]
 * @property {number[]} [reminders]
 * @property {string} [notes]
 * @property {string} [url]
 * @property {string} [meeting_url]
 * @property {string} [organizer]
 * @property {{name?: string, email?: string, response?: string}[]} [attendees]
 *
 * @typedef {object} Answer A tool's structured result.
 * @property {string} time_zone
 * @property {string} now
 * @property {number} [total]
 * @property {Entry[]} [events]
 * @property {Entry[]} [slots]
 * @property {Entry} [event]
 * @property {{name: string, account: string, color?: string}[]} [calendars]
 * @property {string} [next_cursor]
 * @property {string[]} [warnings]
 *
 * @typedef {{isError?: boolean, content?: {text?: string}[], structuredContent?: Answer}} ToolResult
 */

const host = {
  /** @type {{serverTools?: object, openLinks?: object}} */
  capabilities: {},
  /** @type {Map<string, (params: any) => void>} */
  listeners: new Map(),
  /** @type {Map<number, {resolve: (result: any) => void, reject: (error: Error) => void}>} */
  awaited: new Map(),
  lastId: 0,
};

/** @param {object} message */
function send(message) {
  window.parent.postMessage({ jsonrpc: "2.0", ...message }, "*");
}

/** @param {string} method @param {object} params @returns {Promise<any>} */
function request(method, params) {
  return new Promise((resolve, reject) => {
    host.awaited.set(++host.lastId, { resolve, reject });
    send({ id: host.lastId, method, params });
  });
}

/** @param {ToolResult} result @returns {Answer} */
function reportOf(result) {
  if (result.isError || !result.structuredContent) {
    throw new Error(result.content?.map((part) => part.text).join(" "));
  }
  return result.structuredContent;
}

/** @param {string} name @param {object} given */
async function callTool(name, given) {
  return reportOf(await request("tools/call", { name, arguments: given }));
}

window.addEventListener("message", ({ source, data }) => {
  if (source !== window.parent || data?.jsonrpc !== "2.0") return;
  if (data.method === undefined) {
    const call = host.awaited.get(data.id);
    host.awaited.delete(data.id);
    if (data.error) call?.reject(new Error(data.error.message));
    else call?.resolve(data.result);
  } else if (data.id === undefined) {
    host.listeners.get(data.method)?.(data.params ?? {});
  } else if (data.method === "ping" || data.method === "ui/resource-teardown") {
    send({ id: data.id, result: {} });
  } else {
    send({ id: data.id, error: { code: -32601, message: "Method not found" } });
  }
});
