// The REST API, and the address bar, which holds all of a page's state.

const TOKEN = "emberwatch-token";

export const session = { status: null, groups: new Map(), regions: {} };

export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

const given = (values) =>
  new URLSearchParams(Object.entries(values).filter(([, value]) => value != null && value !== ""));

async function request(method, path, query = {}, body) {
  const headers = { "content-type": "application/json" };
  const token = localStorage.getItem(TOKEN);
  // A header holds bytes, and a token that a person chose may be any text.
  if (token) headers.authorization = `Bearer ${String.fromCharCode(...new TextEncoder().encode(token))}`;
  const options = { method, headers, body: body && JSON.stringify(body) };
  const response = await fetch(`/api/v1${path}?${given(query)}`, options);
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({ detail: response.statusText }));
  throw new Refusal(response.status, problem.detail);
}

export const get = async (path, query) => (await request("GET", path, query)).json();

/** Every row of a list by time, whose pages run from the latest periods back. */
export async function allPeriods(path, query) {
  let page = await get(path, query);
  let rows = page.items;
  while (page.next) {
    page = await get(path, { ...query, cursor: page.next });
    rows = [...page.items, ...rows];
  }
  return rows;
}

export const send = async (method, path, body) => (await request(method, path, {}, body)).json();

export async function download(path, query, name) {
  const file = await (await request("GET", path, { ...query, format: "csv" })).blob();
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(file) });
  link.download = `${name}.csv`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

export const hasToken = () => localStorage.getItem(TOKEN) !== null;

export function useToken(token) {
  if (token) localStorage.setItem(TOKEN, token);
  else localStorage.removeItem(TOKEN);
  refresh();
}

export const canAct = () => session.status.caller.can_act;

export const params = () => Object.fromEntries(new URLSearchParams(location.search));

/** This page's address with some parameters changed; null takes one away. */
export const here = (changes) => `${location.pathname}?${given({ ...params(), ...changes })}`;

export const link = (kind, id, query = {}) =>
  `/${kind}/${encodeURIComponent(id)}?${given(query)}`.replace(/\?$/, "");

export function go(address) {
  const samePage = new URL(address, location.href).pathname === location.pathname;
  history.pushState(null, "", address);
  if (!samePage) scrollTo(0, 0);
  refresh();
}

export const refresh = () => dispatchEvent(new Event("popstate"));
