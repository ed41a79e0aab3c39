package delta

import (
	"fmt"
	"maps"
	"slices"

	"github.com/deltasql/deltasql/vector"
)

func appendAdd(b *vector.Builder, f AddFile) {
	appendLocation(b, f)
	b.Child(timeField).AppendInt(f.ModTime)
	vector.Push(b.Child(dataChangeField), true)
	if f.Tags == nil {
		b.Child(tagsField).AppendNull()
	} else {
		appendTextMap(b.Child(tagsField), f.Tags)
	}
	appendOrNull(b.Child(statsField), f.Stats)
	for unset := vectorField; unset < ownField; unset++ {
		b.Child(unset).AppendNull()
	}
	appendOrNull(b.Child(ownField), f.ClusteringProvider)
	b.EndRow()
}

// appendChangeFile appends a cdc action, whose fields are some of an add's.
func appendChangeFile(b *vector.Builder, f AddFile) {
	appendLocation(b, f)
	b.Child(timeField).AppendNull()
	vector.Push(b.Child(dataChangeField), false)
	for unset := tagsField; unset <= ownField; unset++ {
		b.Child(unset).AppendNull()
	}
	b.EndRow()
}

func appendLocation(b *vector.Builder, f AddFile) {
	b.Child(pathField).AppendString(f.Path)
	appendTextMap(b.Child(partitionValuesField), f.PartitionValues)
	b.Child(sizeField).AppendInt(f.Size)
}

func appendTextMap(b *vector.Builder, values map[string]string) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		b.Child(0).AppendString(name)
		appendOrNull(b.Child(1), values[name])
	}
	b.EndRow()
}

// copyAction appends a file action with some fields replaced by JSON values, which must fit them.
func copyAction(b *vector.Builder, seg *segment, row int, replace map[int][]byte) {
	for i, source := range seg.actions.Children {
		if value := replace[i]; value != nil {
			_ = appendFromJSON(b.Child(i), source.Type, value)
		} else {
			b.Child(i).AppendRow(source, row)
		}
	}
	b.EndRow()
}

func appendOrNull(b *vector.Builder, s string) {
	if s == "" {
		b.AppendNull()
	} else {
		b.AppendString(s)
	}
}

func appendTombstone(b *vector.Builder, added *segment, row int, now int64) {
	for _, f := range []int{pathField, partitionValuesField, sizeField, tagsField, vectorField, baseRowIDField, rowCommitVersionField} {
		b.Child(f).AppendRow(added.actions.Children[f], row)
	}
	b.Child(timeField).AppendInt(now)
	vector.Push(b.Child(dataChangeField), true)
	b.Child(statsField).AppendNull()
	vector.Push(b.Child(ownField), true)
	b.EndRow()
}

func appendAction(dst []byte, name string, body any) []byte {
	return fmt.Appendf(dst, "{%q:%s}\n", name, jsonText(body))
}

func appendFileActions(dst []byte, name string, files *vector.Vector) []byte {
	for row := range files.Len {
		dst = append(append(append(dst, `{"`...), name...), `":`...)
		dst = append(appendAsJSON(dst, files, row), "}\n"...)
	}
	return dst
}
