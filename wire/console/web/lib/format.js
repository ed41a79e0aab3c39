// Spells numbers, times and names for people.

/** @typedef {{catalog: string, schema: string, table: string}} TableName */

/**
 * @param {string | number | null | undefined} value
 * @returns {string}
 */
export function count(value) {
  return value == null ? "–" : Number(value).toLocaleString("en-US");
}

/**
 * @param {string | number} value
 * @param {string} noun In the singular.
 * @returns {string}
 */
export function counted(value, noun) {
  return `${count(value)} ${noun}${Number(value) === 1 ? "" : "s"}`;
}

/**
 * @param {string | number | null | undefined} value
 * @returns {string}
 */
export function bytes(value) {
  if (value == null) return "–";
  const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];
  let size = Number(value);
  let unit = 0;
  for (; size >= 1024 && unit < units.length - 1; unit++) size /= 1024;
  return `${Number(size.toFixed(size < 100 ? 1 : 0))} ${units[unit]}`;
}

/**
 * @param {string | number | null | undefined} value Milliseconds.
 * @returns {string}
 */
export function duration(value) {
  if (value == null) return "–";
  const ms = Number(value);
  if (ms < 999.5) return `${ms.toFixed(ms < 10 ? 1 : 0)} ms`;
  if (ms < 59_950) return `${(ms / 1000).toFixed(1)} s`;
  const seconds = Math.round(ms / 1000);
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  return `${Math.floor(seconds / 3600)} h ${Math.floor((seconds % 3600) / 60)} min`;
}

/**
 * Reads a date or timestamp as the server spells it.
 * @param {string} text
 * @returns {number} Milliseconds since 1970, or NaN. Without an offset it is read as UTC.
 */
export function parseTime(text) {
  const [, day, time = "00:00:00", hours = "+00", minutes = ":00"] = /^(\d{4}-\d\d-\d\d)(?: ([\d:.]+)([+-]\d\d)?(:\d\d)?)?$/.exec(text) ?? [];
  return day ? Date.parse(`${day}T${time}${hours}${minutes}`) : NaN;
}

/**
 * @param {string | null | undefined} text A timestamp.
 * @returns {string} That instant in the browser's time zone.
 */
export function localTime(text) {
  const at = new Date(parseTime(text ?? ""));
  if (Number.isNaN(at.getTime())) return text ?? "–";
  return new Date(at.getTime() - at.getTimezoneOffset() * 60_000).toISOString().slice(0, 19).replace("T", " ");
}

/**
 * @param {string} constant Such as MATERIALIZED_VIEW.
 * @returns {string} Such as "Materialized view".
 */
export function words(constant) {
  return constant.charAt(0).toUpperCase() + constant.slice(1).toLowerCase().replaceAll("_", " ");
}

/**
 * @param {string[]} parts
 * @returns {string} The name as SQL in either dialect.
 */
export function sqlName(...parts) {
  return parts.map((part) => (/^[a-z_]\w*$/i.test(part) ? part : `\`${part.replaceAll("`", "``")}\``)).join(".");
}

/**
 * @param {TableName} name
 * @returns {string}
 */
export function fullName(name) {
  return sqlName(name.catalog, name.schema, name.table);
}

/**
 * @param {string} path
 * @returns {string} Its last two parts.
 */
export function shortPath(path) {
  return path.split("/").filter(Boolean).slice(-2).join("/");
}

/**
 * @param {string} text A name with dots, whose parts may be in backticks.
 * @returns {TableName | undefined} Nothing unless it has three parts.
 */
export function parseTableName(text) {
  const part = "(`(?:[^`]|``)*`|[^.`/]+)";
  const match = new RegExp(`^${part}\\.${part}\\.${part}$`).exec(text);
  if (!match) return undefined;
  const [catalog, schema, table] = match.slice(1).map((p) => (p.startsWith("`") ? p.slice(1, -1).replaceAll("``", "`") : p));
  return { catalog, schema, table };
}
