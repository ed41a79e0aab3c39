package parquet

import (
	"context"

	"github.com/parquet-go/parquet-go/format"

	"github.com/deltasql/deltasql/storage/parquet/internal/meta"
)

// DistinctHint returns the size of a column's dictionary in the first row group, if all its values
// there are in that dictionary, and otherwise 0. It reads only page headers, most often one.
func (f *File) DistinctHint(ctx context.Context, column string) int {
	l, _ := f.find([]string{column})
	if l == nil || f.NumRowGroups() == 0 {
		return 0
	}
	chunk := &f.footer.RowGroups[0].Chunks[l.index]
	if chunk.PagesCounted && !chunk.OnlyDictionary {
		return 0
	}
	if f.remote {
		return guessDistinct(chunk)
	}
	pages := pageReader{source: &source{ctx: ctx, file: f}, chunk: chunk, next: chunk.Start()}
	defer pages.source.close()
	defer pages.buffer.Release()
	dictionary, err := pages.nextPage()
	if err != nil || dictionary.Type != format.DictionaryPage {
		return 0
	}
	for unseen := chunk.Values; unseen > 0 && !chunk.PagesCounted; {
		pg, err := pages.nextPage()
		if err != nil || !pg.UsesDictionary() {
			return 0
		}
		unseen -= int64(pg.Values)
	}
	return dictionary.Values
}

// guessDistinct is DistinctHint from the footer alone: the dictionary's size over that of a value.
// Compression makes it too low, by a factor that join orders can bear.
func guessDistinct(chunk *meta.Chunk) int {
	const headerBytes, lengthBytes = 14, 4
	size := chunk.DataOffset - chunk.Start() - headerBytes
	if size <= 0 || chunk.Max == nil || !chunk.PagesCounted && size > usualPageBytes/4 {
		return 0
	}
	return int(min(max(size/int64((len(chunk.Min)+len(chunk.Max))/2+lengthBytes), 1), chunk.Values))
}
