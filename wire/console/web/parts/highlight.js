// Colours SQL. It only tells words, strings and comments apart, and the server's parser has the last word.

import { h } from "../lib/dom.js";

const keywords = new Set(
  `ADD ALL ALTER AND ANTI APPLY AS ASC AUTO BEGIN BETWEEN BY CASE CAST CATALOG CDC CHECK CLONE CLUSTER COLUMN COLUMNS COMMENT COMMIT
  CONSTRAINT COPY CREATE CROSS CUBE DATE DEFAULT DELETE DESC DESCRIBE DETAIL DISTINCT DROP ELSE END EXCEPT EXISTS EXPECT EXPLAIN EXTENDED
  FAIL FALSE FILTER FLOW FROM FULL FUNCTION GRANT GROUP HAVING HISTORY IF ILIKE IN INNER INSERT INTERSECT INTERVAL INTO IS JOIN KEYS LATERAL
  LEFT LIKE LIMIT LOCATION MATCHED MATERIALIZED MERGE NOT NULL OF OFFSET ON OPTIMIZE OR ORDER OUTER OVER OVERWRITE PARTITION PARTITIONED
  PIPELINE PIVOT QUALIFY RECURSIVE REFRESH REPLACE RESTORE REVOKE RIGHT ROLLBACK ROLLUP ROW SCHEMA SELECT SEMI SEQUENCE SET SHOW STREAM
  STREAMING TABLE TABLES TARGET TBLPROPERTIES TEMPORARY THEN TIMESTAMP TO TRUE TRUNCATE UNION UPDATE USE USING VACUUM VALIDATE VALUES
  VERSION VIEW VIOLATION WHEN WHERE WINDOW WITH ZORDER`.split(/\s+/),
);

/** Longer text stays plain, so that typing in it stays quick. */
const maxColoured = 50_000;

/**
 * @param {string} text
 * @param {string} dialect
 * @returns {{start: number, end: number, kind: string}[]}
 */
function tokens(text, dialect) {
  const string = dialect === "spark" ? String.raw`'(?:[^'\\]|\\[^])*'?|"(?:[^"\\]|\\[^])*"?` : "'[^']*'?";
  const pattern = new RegExp(
    String.raw`(?<comment>--.*|/\*[^]*?(?:\*/|$))|(?<string>${string})|\x60[^\x60]*\x60?|"[^"]*"?|(?<number>\d[\w.]*)|(?<word>[\p{L}_][\p{L}\d_]*)`,
    "gu",
  );
  return [...text.matchAll(pattern)].flatMap(({ 0: token, index: start, groups = {} }) => {
    const kind = groups.word ? keywords.has(token.toUpperCase()) && "keyword" : Object.keys(groups).find((name) => groups[name]);
    return kind ? [{ start, end: start + token.length, kind }] : [];
  });
}

/**
 * @param {string} text
 * @param {string} [dialect]
 * @returns {(Node | string)[]}
 */
export function highlight(text, dialect = "default") {
  const pieces = [];
  let done = 0;
  for (const { start, end, kind } of text.length > maxColoured ? [] : tokens(text, dialect)) {
    pieces.push(text.slice(done, start), h("span", `sql-${kind}`, text.slice(start, end)));
    done = end;
  }
  return [...pieces, text.slice(done)];
}

/**
 * @param {string} text
 * @returns {HTMLElement}
 */
export function sqlBlock(text) {
  return h("pre", "sql", highlight(text));
}
