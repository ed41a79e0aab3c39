package main

import "testing"

func TestCopyUsesTheStandardStreams(t *testing.T) {
	inEmptyDirectory(t)
	const rows = "id,note\n1,\"a,b\"\n2,\n"
	wantOutput(t, command(t, rows, "sql", "--format", "csv", "-c",
		"CREATE TABLE t (id INT, note STRING); COPY t FROM STDIN CSV HEADER; COPY (SELECT * FROM t ORDER BY id) TO STDOUT CSV HEADER"), rows)
	wantFailure(t, command(t, "x\ty\n", "sql", "-c", "COPY t FROM STDIN"), exitFailure, "line 1, column `id`")
	wantFailure(t, command(t, "COPY t FROM STDIN", "sql"), exitFailure, "-c or -f")
}
