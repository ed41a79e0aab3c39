package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/deltasql/deltasql/cmd/deltasqld/internal/render"
	"github.com/deltasql/deltasql/cmd/deltasqld/internal/textfile"
	"github.com/deltasql/deltasql/sql/parser"
)

const help = `A statement runs when it ends with ; and you press Enter.

  \d NAME       a table's columns     \i FILE       run a file
  \d+ NAME      and its details       \x            one value a line, or not
  \dt [SCHEMA]  tables and views      \format NAME  table, expanded, csv, json
  \dv [SCHEMA]  views                 \timing       show times, or not
  \df [SCHEMA]  your functions        \q            leave; so does Ctrl-D
  \dn           schemas               Ctrl-C        cancel, or clear the text
  \du           users                 Up, Ctrl-R    browse or search the history
  \l            catalogs              Tab           complete a keyword or name
  \c CATALOG    use that catalog      Alt-Enter     start a line, even after ;`

var plainCommands = map[string]string{"quit": `\q`, "exit": `\q`, "help": `\?`}

// shorthands are the commands that stand for a statement: bare without an argument, and named before one.
var shorthands = map[string]struct{ bare, named string }{
	`\d`:  {"SHOW TABLES", "DESCRIBE TABLE "},
	`\d+`: {"SHOW TABLES", "DESCRIBE TABLE EXTENDED "},
	`\dt`: {"SHOW TABLES", "SHOW TABLES IN "},
	`\dv`: {"SHOW VIEWS", "SHOW VIEWS IN "},
	`\df`: {"SHOW USER FUNCTIONS", "SHOW USER FUNCTIONS IN "},
	`\dn`: {"SHOW SCHEMAS", "SHOW SCHEMAS IN "},
	`\du`: {"SHOW USERS", ""},
	`\l`:  {"SHOW CATALOGS", ""},
	`\c`:  {"SHOW CURRENT SCHEMA", "USE CATALOG "},
}

// otherCommands are those that obey carries out itself.
var otherCommands = []string{`\?`, `\q`, `\i`, `\x`, `\format`, `\timing`}

func (p *Prompt) obey(ctx context.Context, line string) error {
	name := strings.Fields(line)[0]
	argument := strings.TrimSpace(line[len(name):])
	switch name {
	case `\q`, `\quit`:
		return errQuit
	case `\?`, `\h`, `\help`:
		p.say("%s", help)
	case `\i`:
		return p.include(ctx, strings.Trim(argument, `'"`))
	case `\timing`:
		return p.toggleTiming(argument)
	case `\x`:
		return p.toggleExpanded(argument)
	case `\format`:
		return p.setFormat(cmp.Or(argument, string(p.Format)))
	default:
		return p.runShorthand(ctx, name, argument)
	}
	return nil
}

func toggle(now bool, argument string) (bool, error) {
	switch strings.ToLower(argument) {
	case "":
		return !now, nil
	case "on":
		return true, nil
	case "off":
		return false, nil
	}
	return now, errors.New("write on, off or nothing after the command")
}

func (p *Prompt) toggleTiming(argument string) error {
	on, err := toggle(!p.untimed, argument)
	switch p.untimed = !on; {
	case err != nil:
	case on:
		p.say("Timing is on.")
	default:
		p.say("Timing is off.")
	}
	return err
}

func (p *Prompt) toggleExpanded(argument string) error {
	switch on, err := toggle(p.Format == render.Expanded, argument); {
	case err != nil:
		return err
	case on:
		return p.setFormat(string(render.Expanded))
	}
	return p.setFormat(string(render.Table))
}

func (p *Prompt) setFormat(name string) error {
	err := p.Format.Set(name)
	if err == nil {
		p.say("The format is %s.", name)
	}
	return err
}

func (p *Prompt) include(ctx context.Context, path string) error {
	if path == "" {
		return errors.New(`write a file's name after \i`)
	}
	text, err := textfile.Read(path)
	if err != nil {
		return err
	}
	return p.timed(ctx, func() error { return p.run(ctx, Script{Path: path, Text: text}) })
}

func (p *Prompt) runShorthand(ctx context.Context, name, argument string) error {
	shorthand, known := shorthands[name]
	statement := shorthand.bare
	switch {
	case !known:
		return fmt.Errorf(`there is no command %s; \? lists them`, name)
	case argument != "" && shorthand.named == "":
		return fmt.Errorf("%s takes nothing after it", name)
	case argument != "":
		argument = strings.TrimSuffix(argument, ".*") // as psql names a schema's tables
		if _, err := parser.ParseName(argument, p.dialect()); err != nil {
			return fmt.Errorf("%s takes one name, and no pattern", name)
		}
		statement = shorthand.named + argument
	}
	if err := p.reconnect(ctx); err != nil {
		return err
	}
	return p.run(ctx, Script{Text: statement, typed: true})
}
