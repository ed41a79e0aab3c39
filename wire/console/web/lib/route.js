// Addresses within the console. They lie in the fragment, so names never reach a proxy's log.

/**
 * @param {string} page
 * @param {Record<string, string | null | undefined>} [params]
 * @returns {string}
 */
export function href(page, params = {}) {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(params)) if (value) query.set(name, value);
  return `#/${page}${query.size ? `?${query}` : ""}`;
}

/** @returns {{page: string, params: Record<string, string>}} */
export function currentRoute() {
  const [, page = "", query = ""] = /^#\/([^?]*)\??(.*)$/s.exec(location.hash) ?? [];
  return { page, params: Object.fromEntries(new URLSearchParams(query)) };
}
