package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// A setting is a flag that a variable or the configuration file can give too. Every flag of the server
// is one. The word that its help has in back quotes says whether it is a path: see pathKinds.

// source is where a setting's value came from. A later one beats an earlier one.
type source int

const (
	fromDefault source = iota
	fromFile
	fromVariable
	fromFlag
)

type origin struct {
	source
	// place names the flag, the variable, or the key with its file and line.
	place string
}

const (
	configFlag        = "config"
	settingAnnotation = "setting"
)

func variableFor(flag string) string {
	return "DELTASQL_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

// markSetting makes a setting of a subcommand's flag. The others say what one run is to do.
func markSetting(flag *pflag.Flag) {
	flag.Usage += " [$" + variableFor(flag.Name) + "]"
	if flag.Annotations == nil {
		flag.Annotations = map[string][]string{}
	}
	flag.Annotations[settingAnnotation] = nil
}

func isSetting(flag *pflag.Flag) bool {
	_, marked := flag.Annotations[settingAnnotation]
	return marked
}

// eachFlag visits the flags that cmd and the commands below it declare.
func eachFlag(cmd *cobra.Command, visit func(*cobra.Command, *pflag.Flag)) {
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) { visit(cmd, flag) })
	for _, child := range cmd.Commands() {
		eachFlag(child, visit)
	}
}

// argumentKind returns the word that stands for the flag's value in the help.
func argumentKind(flag *pflag.Flag) string {
	kind, _ := pflag.UnquoteUsage(flag)
	return strings.ToLower(kind)
}

func repeatable(flag *pflag.Flag) bool {
	_, isList := flag.Value.(pflag.SliceValue)
	return isList || flag.Value.Type() == "func"
}

// fill gives the command's settings that have no flag their variable's value, or else their key's.
func (o *options) fill(cmd *cobra.Command) (err error) {
	o.origins = map[string]origin{}
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		variable := variableFor(flag.Name)
		switch value := os.Getenv(variable); {
		case flag.Changed:
			o.origins[flag.Name] = origin{fromFlag, "--" + flag.Name}
		case value != "" && isSetting(flag):
			values := []string{value}
			if repeatable(flag) {
				values = strings.FieldsFunc(value, func(r rune) bool { return r == ',' || r == ' ' })
			}
			err = errors.Join(err, o.set(flag, origin{fromVariable, variable}, values))
		}
	})
	if err != nil || o.configFile == "" {
		return err
	}
	file, err := readConfig(o.configFile, cmd.Root())
	if err != nil {
		return err
	}
	o.storageTables = file.storage
	for _, key := range file.keys {
		if flag := cmd.Flags().Lookup(key.name); flag != nil && o.origins[key.name].source == fromDefault {
			err = errors.Join(err, o.set(flag, origin{fromFile, key.place}, key.values))
		}
	}
	return err
}

// expectations replace the messages of the library's types, which repeat the value. It may be a misplaced secret.
var expectations = map[string]string{
	"bool":     "write true or false",
	"int":      "write a whole number",
	"duration": `write a time with its unit, such as "30s" or "5m"`,
}

func (o *options) set(flag *pflag.Flag, from origin, values []string) error {
	o.origins[flag.Name] = from
	for _, value := range values {
		if err := flag.Value.Set(value); err != nil {
			if expected, ok := expectations[flag.Value.Type()]; ok {
				err = errors.New(expected)
			}
			return o.invalid(flag.Name, err)
		}
	}
	return nil
}

// invalid says where a setting got the value that is wrong with it.
func (o *options) invalid(flag string, why error) error {
	if from, given := o.origins[flag]; given {
		return fmt.Errorf("%s: %w", from.place, why)
	}
	return fmt.Errorf("--%s: %w", flag, why)
}

// choice is a flag's value that is one of a few words.
type choice struct {
	value *string
	words []string
}

func (c choice) String() string { return *c.value }
func (c choice) Type() string   { return "name" }

func (c choice) Set(word string) error {
	if word = strings.ToLower(word); !slices.Contains(c.words, word) {
		last := len(c.words) - 1
		return fmt.Errorf("write %s or %s", strings.Join(c.words[:last], ", "), c.words[last])
	}
	*c.value = word
	return nil
}
