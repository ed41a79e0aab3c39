package delta

import (
	"bytes"
	"context"
	"fmt"

	"github.com/deltasql/deltasql/sqlerr"
	"github.com/deltasql/deltasql/storage/delta/internal/jsonscan"
)

func checksumName(version int64) string { return versionPrefix(version) + ".crc" }

// checkChecksum holds a snapshot against the totals that its writer recorded, if it did. Nothing
// else reveals a commit that has lost whole lines. A checksum is optional, so one that cannot be
// read counts as absent.
func (l *tableLog) checkChecksum(ctx context.Context, s *Snapshot, files *logFiles) error {
	if !files.checksums[s.version] {
		return nil
	}
	name := checksumName(s.version)
	checksum, _ := l.get(ctx, name)
	count, size := parseCount(jsonscan.Find(checksum, "numFiles")), parseCount(jsonscan.Find(checksum, "tableSizeBytes"))
	if count < 0 || size < 0 || count == int64(s.NumFiles()) && size == s.SizeInBytes() || l.isOfAnotherCommit(ctx, checksum, s.version) {
		return nil
	}
	return sqlerr.New(sqlerr.DamagedData, "DELTA_TXN_LOG_FAILED_INTEGRITY",
		"The log of the table at %s is damaged: it gives version %d %s, and the checksum %s records %s.",
		l.location, s.version, fileTotals(int64(s.NumFiles()), s.SizeInBytes()), name, fileTotals(count, size)).
		WithHint("If the log was changed on purpose, delete the checksum file.")
}

func fileTotals(count, size int64) string {
	if count == 1 {
		return fmt.Sprintf("1 file of %d bytes", size)
	}
	return fmt.Sprintf("%d files of %d bytes", count, size)
}

// isOfAnotherCommit reports whether a checksum was left by a commit that was deleted, and whose version was used again.
func (l *tableLog) isOfAnotherCommit(ctx context.Context, checksum []byte, version int64) bool {
	commit, err := l.store.Get(ctx, l.file(commitName(version)))
	id := jsonscan.Find(checksum, "txnId")
	if err != nil || !jsonscan.IsString(id) {
		return false
	}
	var written []byte
	_ = eachAction(commit, func(name, body []byte) error {
		if string(name) == "commitInfo" {
			written = jsonscan.Find(body, "txnId")
		}
		return nil
	})
	return written != nil && !bytes.Equal(written, id)
}
