package history

import "time"

// The values of Record.Status. Their text is stored.
const (
	Running  = "RUNNING"
	Finished = "FINISHED"
	Failed   = "FAILED"
	Canceled = "CANCELED"
)

// Record is a statement as it may be shown, and a line of the file.
type Record struct {
	ID string `json:"id"`
	// Parent is the statement that started this refresh or flow, and Update the id in its event log.
	Parent string `json:"parent,omitempty"`
	Update string `json:"update,omitempty"`
	// Dataset is what a flow writes, or a refresh refreshes.
	Dataset string `json:"dataset,omitempty"`
	Who

	Status string `json:"status"`
	Text   string `json:"text"`
	Type   string `json:"type"`
	Digest string `json:"digest"`

	Message string `json:"message,omitempty"`
	Class   string `json:"class,omitempty"`
	State   string `json:"state,omitempty"`

	Start    time.Time     `json:"start"`
	Duration time.Duration `json:"nanos"`
	Retries  int64         `json:"retries,omitempty"`

	ProducedRows int64 `json:"producedRows,omitempty"`
	ReadRows     int64 `json:"readRows,omitempty"`
	ReadFiles    int64 `json:"readFiles,omitempty"`
	PrunedFiles  int64 `json:"prunedFiles,omitempty"`
	ReadBytes    int64 `json:"readBytes,omitempty"`
	WrittenRows  int64 `json:"writtenRows,omitempty"`
	SpilledBytes int64 `json:"spilledBytes,omitempty"`

	Operators []Operator `json:"operators,omitempty"`

	// weight is what it counts against the bound.
	weight int
}

// Who says where a statement came from. The server's own have no Session or PID.
type Who struct {
	Session string `json:"session,omitempty"`
	PID     uint32 `json:"pid,omitempty"`
	User    string `json:"user"`
	// Account is empty for an administrator who did not have to log in.
	Account     string `json:"account,omitempty"`
	Application string `json:"application,omitempty"`
}

// Operator is an exec.Operator as it may be shown.
type Operator struct {
	Plan   int           `json:"plan,omitempty"`
	ID     int           `json:"id,omitempty"`
	Parent int           `json:"parent,omitempty"`
	Name   string        `json:"name"`
	Detail string        `json:"detail,omitempty"`
	Ran    bool          `json:"ran,omitempty"`
	Rows   int64         `json:"rows,omitempty"`
	Time   time.Duration `json:"nanos,omitempty"`
	Note   string        `json:"note,omitempty"`
}

const (
	// minWeight makes the bound on bytes one on statements too.
	minWeight = 800
	// These are about what a Record and an Operator take besides their texts.
	recordBytes, operatorBytes = 500, 110
)

func (r *Record) weigh() {
	size := recordBytes + len(r.Text) + len(r.Message) + len(r.User) + len(r.Application) + len(r.Dataset)
	for _, o := range r.Operators {
		size += operatorBytes + len(o.Detail) + len(o.Note)
	}
	r.weight = max(size, minWeight)
}
