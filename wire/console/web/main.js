// The frame around the pages: logging in, the navigation bar, and which page an address shows.

import { Failure, currentLogin, logIn, logOut } from "./lib/api.js";
import { fill, h } from "./lib/dom.js";
import { currentRoute, href } from "./lib/route.js";
import { showEditor } from "./pages/editor.js";
import { showLineage } from "./pages/lineage.js";
import { showPipelines } from "./pages/pipelines.js";
import { showQueries } from "./pages/queries.js";
import { showTables } from "./pages/tables.js";
import { button } from "./parts/widgets.js";

/**
 * A page fills root, and stops its work when the signal says that the user has left.
 * An address alone never makes one write, or read a table's values, since any site can link to it.
 * @typedef {(root: HTMLElement, params: Record<string, string>, signal: AbortSignal) => void} Page
 */

/** @type {{name: string, title: string, show: Page}[]} */
const pages = [
  { name: "editor", title: "Editor", show: showEditor },
  { name: "tables", title: "Tables", show: showTables },
  { name: "queries", title: "Queries", show: showQueries },
  { name: "pipelines", title: "Pipelines", show: showPipelines },
  { name: "lineage", title: "Lineage", show: showLineage },
];

let leave = new AbortController();
/** Whose results the pages hold. */
let shownUser = "";

/** @returns {HTMLElement} */
function brand() {
  return h("a", { class: "brand", href: href("editor") }, h("img", { src: "icon.svg", alt: "" }), "deltasql");
}

function showRoute() {
  leave.abort();
  leave = new AbortController();
  const login = currentLogin();
  if (!login) return showLogin();
  if (shownUser && shownUser !== login.user) return location.reload();
  shownUser = login.user;

  const route = currentRoute();
  const page = pages.find(({ name }) => name === route.page) ?? pages[0];
  const root = h("main", page.name);
  document.title = `${page.title} · deltasql`;
  fill(document.body,
    h("header", "top", brand(),
      h("nav", {}, pages.map(({ name, title }) => h("a", { href: href(name), "aria-current": name === page.name && "page" }, title))),
      h("span", "muted", login.version),
      h("span", { class: "user", title: login.secured ? null : "No password is set, so everyone on this machine is an administrator." }, login.user),
      login.secured && button("Log out", () => logOut().then(() => location.reload()))),
    root);
  page.show(root, route.params, leave.signal);
}

function showLogin() {
  const user = h("input", { name: "user", autocomplete: "username", autocapitalize: "off", required: true, value: shownUser });
  const password = h("input", { name: "password", type: "password", autocomplete: "current-password", required: true });
  const problem = h("p", { class: "problem", role: "alert" });
  const submit = (/** @type {Event} */ event) => {
    event.preventDefault();
    logIn(user.value, password.value).then(showRoute, (error) => {
      fill(problem, error instanceof Failure ? error.message : String(error));
      password.select();
    });
  };
  document.title = "Log in · deltasql";
  fill(document.body, h("form", { class: "login", submit }, brand(),
    h("p", "muted", "Log in as you would with psql."),
    h("label", {}, "User", user), h("label", {}, "Password", password),
    h("button", "button primary", "Log in"), problem));
  (shownUser ? password : user).focus();
}

// Without passwords this succeeds, and with them the form comes next.
if (!currentLogin()) await logIn().catch(() => {});
addEventListener("hashchange", showRoute);
addEventListener("loggedout", showRoute);
// Another tab has logged in or out.
addEventListener("storage", () => currentLogin()?.user === shownUser || showRoute());
showRoute();
