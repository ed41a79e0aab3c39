package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/BurntSushi/toml"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/deltasql/deltasql/cmd/deltasqld/internal/textfile"
	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/cloud"
	"github.com/deltasql/deltasql/storage/object"
)

// pathKinds are the kinds of argument that, in the configuration file, are relative to that file.
// A location may also be a URL.
var pathKinds = []string{"file", "directory", "location"}

const storageKey = "storage"

// config is a configuration file whose keys and types have been checked.
type config struct {
	path string
	keys []configKey
	// storage is nil unless the file has [[storage]] tables.
	storage *cloud.Config
}

type configKey struct {
	name, place string
	// values are as they would be on the command line.
	values []string
}

// readConfig checks the keys of every command, since one file serves them all. No error repeats a value.
func readConfig(path string, root *cobra.Command) (*config, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the configuration file: %w", err)
	}
	var document map[string]toml.Primitive
	meta, err := toml.Decode(text, &document)
	if err != nil {
		return nil, syntaxError(path, text, err)
	}
	settings := map[string]*pflag.Flag{}
	eachFlag(root, func(_ *cobra.Command, flag *pflag.Flag) {
		if isSetting(flag) && flag.Name != configFlag {
			settings[flag.Name] = flag
		}
	})
	c := &config{path: path}
	var faults []error
	for _, key := range meta.Keys() {
		name := key[0]
		raw, unread := document[name]
		if !unread {
			continue
		}
		delete(document, name)
		value, line := inspect(&meta, raw)
		place := path
		if line > 0 {
			place += ":" + strconv.Itoa(line)
		}
		if name == storageKey {
			faults = append(faults, c.readStorage(value, settings))
		} else if flag := settings[name]; flag == nil {
			faults = append(faults, fmt.Errorf("%s: %w", place, unknownKey(name, value, settings)))
		} else if values, err := c.arguments(flag, value); err != nil {
			faults = append(faults, fmt.Errorf("%s: %s: %w", place, name, err))
		} else {
			c.keys = append(c.keys, configKey{name, place + ": " + name, values})
		}
	}
	if c.storage != nil && meta.IsDefined("storage-config") {
		faults = append(faults, fmt.Errorf("%s: give storage-config or [[storage]] tables, not both", path))
	}
	return c, errors.Join(faults...)
}

// syntaxError stands in for the parser's message, which quotes the text.
func syntaxError(path, text string, err error) error {
	if !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
		return fmt.Errorf("%s is not UTF-8 text; save it as UTF-8", path)
	}
	syntax, _ := errors.AsType[toml.ParseError](err)
	why := `this is not valid TOML; write key = "text", key = 123 or key = true`
	switch {
	case strings.Contains(syntax.Message, "already been defined"):
		why = "the key is given twice"
	case strings.Contains(syntax.Message, "escape"), strings.Contains(syntax.Message, "hexadecimal digits after"):
		why = backslashAdvice
	case strings.ContainsAny(text[min(syntax.Position.Start, len(text)):min(syntax.Position.Start+syntax.Position.Len+3, len(text))], "\u00a0“”‘’"):
		why = "there is a curly quote or a no-break space; type a plain one"
	case strings.Contains(text, "\r") && !strings.Contains(text, "\n"):
		why = "its lines end in CR alone; save it with LF or CRLF"
	}
	return fmt.Errorf("%s:%d: %s", path, syntax.Position.Line, why)
}

const backslashAdvice = `in double quotes a backslash starts an escape; put a Windows path in single quotes, as in 'C:\data'`

// probe refuses the value that it is given, because the parser tells a key's line only in an error.
type probe struct{ value any }

func (p *probe) UnmarshalTOML(value any) error {
	p.value = value
	return errors.ErrUnsupported
}

func inspect(meta *toml.MetaData, raw toml.Primitive) (value any, line int) {
	var p probe
	refusal, _ := errors.AsType[toml.ParseError](meta.PrimitiveDecode(raw, &p))
	return p.value, refusal.Position.Line
}

// wordsOnly tells a mistyped key from a pasted secret, which parses as a key if it holds an equals sign.
var wordsOnly = regexp.MustCompile(`^([a-z_-]{1,32}|[A-Z_]{1,32})$`)

func unknownKey(name string, value any, settings map[string]*pflag.Flag) error {
	if _, isTable := value.(map[string]any); isTable {
		return errors.New("settings stand at the top of the file, under no [heading]")
	}
	shown := ""
	if wordsOnly.MatchString(name) {
		shown = " `" + name + "`"
	}
	asFlag := strings.Trim(strings.ReplaceAll(strings.TrimPrefix(strings.ToLower(name), "deltasql_"), "_", "-"), "-")
	candidates := slices.Collect(maps.Keys(settings))
	if settings[asFlag] != nil {
		candidates = []string{asFlag}
	}
	return fmt.Errorf("unknown key%s.%s", shown, cmp.Or(sqlerr.Suggest(asFlag, candidates), " The keys are the flags that --help shows with a variable."))
}

func (c *config) readStorage(value any, settings map[string]*pflag.Flag) error {
	tables, ok := value.([]map[string]any)
	if !ok {
		return fmt.Errorf("%s: each location needs a table that begins with [[storage]]", c.path)
	}
	for _, table := range tables {
		for key := range table {
			if settings[key] != nil {
				return fmt.Errorf("%s: %s must stand above the first [[storage]]", c.path, key)
			}
		}
	}
	stores, err := cloud.NewConfig(c.path, tables)
	if err != nil {
		return fmt.Errorf("%s: %w", c.path, err)
	}
	c.storage = &stores
	return nil
}

func (c *config) arguments(flag *pflag.Flag, value any) (texts []string, err error) {
	values, isList := value.([]any)
	if !isList || !repeatable(flag) {
		values = []any{value}
	}
	for _, value := range values {
		text, err := argument(flag.Value.Type(), value)
		if kind := argumentKind(flag); err == nil && slices.Contains(pathKinds, kind) {
			text, err = c.resolve(text, kind)
		}
		if err != nil {
			return nil, err
		}
		texts = append(texts, text)
	}
	return texts, nil
}

// argument spells a TOML value for a flag of a type.
func argument(flagType string, value any) (string, error) {
	fits := false
	switch value.(type) {
	case bool:
		fits = flagType == "bool"
	case int64:
		fits = strings.Contains(flagType, "int") || flagType == "size" || flagType == "float64"
	case float64:
		fits = flagType == "float64"
	case string:
		fits = flagType != "bool" && flagType != "int"
	}
	switch {
	case fits:
		return fmt.Sprint(value), nil
	case flagType == "bool" || flagType == "int":
		return "", errors.New(expectations[flagType] + ", without quotes")
	}
	return "", errors.New(cmp.Or(expectations[flagType], "write a text in quotes"))
}

func (c *config) resolve(path, kind string) (string, error) {
	inHome, fromHome := strings.CutPrefix(filepath.ToSlash(path), "~/")
	switch {
	case strings.ContainsFunc(path, unicode.IsControl):
		return "", errors.New(backslashAdvice)
	case fromHome:
		home, err := os.UserHomeDir()
		return filepath.Join(home, inHome), err
	case path == "" || filepath.IsAbs(path) || os.IsPathSeparator(path[0]) || object.IsURL(path) || kind == "location" && strings.HasPrefix(path, "file:"):
		return path, nil
	}
	return filepath.Join(filepath.Dir(c.path), path), nil
}
