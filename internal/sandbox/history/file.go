package history

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/snowship/snowship/internal/sandbox/catalog"
)

// entry is a line of the file. A later line about the same statement, transaction or task run overrides an earlier one.
type entry struct {
	Session     int64        `json:"session,omitempty"`
	Query       *Query       `json:"query,omitempty"`
	Transaction *Transaction `json:"transaction,omitempty"`
	TaskRun     *TaskRun     `json:"task_run,omitempty"`
}

// Open reads the history at path, and ends what an earlier process left running. Of the transactions that
// were open then, those in committed had already reached the tables.
func Open(path string, committed []int64) (*History, error) {
	h := New()
	h.path = path
	if err := h.read(); err != nil {
		return nil, fmt.Errorf("the query history in %s is damaged: %w", path, err)
	}
	var err error
	if h.file, err = os.OpenFile(path, os.O_CREATE|os.O_WRONLY, 0o600); err != nil {
		return nil, err
	}
	if err := errors.Join(h.file.Truncate(h.fileSize), h.endLeftovers(committed, catalog.Now())); err != nil {
		return nil, errors.Join(err, h.Close())
	}
	return h, nil
}

func (h *History) read() error {
	content, err := os.ReadFile(h.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	// What follows the last newline was cut short by a kill.
	content = content[:bytes.LastIndexByte(content, '\n')+1]
	h.fileSize = int64(len(content))
	known := map[string]*Query{}
	for line := range bytes.Lines(content) {
		var e entry
		if err := json.Unmarshal(line, &e); err != nil {
			return err
		}
		switch {
		case e.Transaction != nil:
			h.transactions[e.Transaction.ID] = e.Transaction
		case e.TaskRun != nil:
			h.taskRuns[e.TaskRun.ID] = e.TaskRun
		case e.Query == nil:
			h.lastSession = max(h.lastSession, e.Session)
		case known[e.Query.ID] != nil:
			known[e.Query.ID].Progress = e.Query.Progress
		default:
			known[e.Query.ID] = e.Query
			h.add(e.Query)
		}
	}
	return nil
}

func (h *History) endLeftovers(committed []int64, now time.Time) error {
	var err error
	for _, t := range h.transactions {
		if t.State != InProgress {
			continue
		}
		if t.State, t.Ended = RolledBack, now; slices.Contains(committed, t.ID) {
			t.State = Committed
		}
		err = errors.Join(err, h.Record(t))
	}
	for _, q := range h.queries {
		if q.Status == Running {
			q.Status, q.Ended = Incident, now
			err = errors.Join(err, h.Update(q))
		}
	}
	for _, run := range h.taskRuns {
		if run.Ended.IsZero() {
			run.State, run.Ended, run.ErrorCode, run.ErrorMessage = TaskFailed, now, CodeStopped, MessageStopped
			err = errors.Join(err, h.RecordTaskRun(run))
		}
	}
	return err
}

func (h *History) append(e entry) error {
	if h.file == nil {
		return nil
	}
	line, err := json.Marshal(e)
	if err != nil {
		return err
	}
	written, err := h.file.WriteAt(append(line, '\n'), h.fileSize)
	if err != nil {
		return errors.Join(err, h.file.Truncate(h.fileSize))
	}
	h.fileSize += int64(written)
	return nil
}

func (h *History) rewrite() error {
	if h.file == nil {
		return nil
	}
	var content bytes.Buffer
	lines := json.NewEncoder(&content)
	err := lines.Encode(entry{Session: h.lastSession})
	for _, t := range h.transactions {
		err = errors.Join(err, lines.Encode(entry{Transaction: t}))
	}
	for _, q := range h.queries {
		err = errors.Join(err, lines.Encode(entry{Query: q}))
	}
	for _, run := range h.taskRuns {
		err = errors.Join(err, lines.Encode(entry{TaskRun: run}))
	}
	// Windows cannot replace a file that is open.
	if err = errors.Join(err, h.file.Close()); err == nil {
		err = catalog.WriteAtomically(h.path, content.Bytes())
	}
	if err == nil {
		h.fileSize = int64(content.Len())
	}
	reopened, openErr := os.OpenFile(h.path, os.O_WRONLY, 0o600)
	if openErr == nil {
		h.file = reopened
	}
	return errors.Join(err, openErr)
}

// Close closes the file, if there is one.
func (h *History) Close() error {
	if h.file == nil {
		return nil
	}
	return h.file.Close()
}
