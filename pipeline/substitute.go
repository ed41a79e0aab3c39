package pipeline

import (
	"regexp"
	"strings"

	"github.com/deltasql/deltasql/sql/ast"
	"github.com/deltasql/deltasql/sqlerr"
)

var (
	reference = regexp.MustCompile(`\$\{[A-Za-z_][\w.-]*\}`)
	cellBreak = regexp.MustCompile(`(?m)^-- COMMAND -{4,}[ \t]*\r?$`)
)

// masked has a name in place of each ${key}, so that it can be cut into statements before the keys are known.
func masked(text string) string {
	return reference.ReplaceAllStringFunc(text, func(found string) string { return strings.Repeat("_", len(found)) })
}

// substitute replaces each ${key} outside comments, by values whose keys are in lower case. The error for an unknown key points into text.
func substitute(text string, dialect ast.Dialect, values map[string]string) (string, error) {
	var out strings.Builder
	done, comments := 0, commentsOf(text, dialect)
	for _, span := range reference.FindAllStringIndex(text, -1) {
		for len(comments) > 0 && comments[0][1] <= span[0] {
			comments = comments[1:]
		}
		if len(comments) > 0 && comments[0][0] <= span[0] {
			continue
		}
		key := text[span[0]+len("${") : span[1]-len("}")]
		value, known := values[strings.ToLower(key)]
		if !known {
			return "", sqlerr.New(sqlerr.UndefinedParameter, "PIPELINE_SETTING_NOT_FOUND", "${%s} has no value.", key).
				WithHint("Give it one with SET earlier in the file, in CONFIGURATION, or with deltasqld pipeline's --set.").At(span[0] + 1)
		}
		out.WriteString(text[done:span[0]])
		out.WriteString(value)
		done = span[1]
	}
	return out.String() + text[done:], nil
}

// commentsOf returns where each comment starts and ends.
func commentsOf(text string, dialect ast.Dialect) (spans [][2]int) {
	var quote byte
	for i := 0; i < len(text); i++ {
		closer := ""
		switch c := text[i]; {
		case quote != 0 && c == '\\' && quote != '`' && dialect == ast.DialectSpark:
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '\'' || c == '"' || c == '`':
			quote = c
		case strings.HasPrefix(text[i:], "--"):
			closer = "\n"
		case strings.HasPrefix(text[i:], "/*"):
			closer = "*/"
		}
		if closer != "" {
			end := len(text)
			if n := strings.Index(text[i+2:], closer); n >= 0 {
				end = i + 2 + n + len(closer)
			}
			spans, i = append(spans, [2]int{i, end}), end-1
		}
	}
	return spans
}
