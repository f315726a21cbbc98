package evidence

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"reflect"
	"strings"

	"firebreak/internal/incident"
)

func hashOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// Append redacts an event and adds it to the journal. Sync makes it durable.
func (c *Case) Append(body any) (err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	exact := incident.Event{Seq: c.seq + 1, Time: c.now().UTC(), Prev: c.head, Body: body}
	written := exact
	written.Body = c.Redacted(body)
	if exact.NeedsExact() && !reflect.DeepEqual(written.Body, body) {
		if written.Exact, err = c.keepExact(body); err != nil {
			return err
		}
		defer func() {
			if err != nil {
				delete(c.sums, written.Exact)
				_ = c.root.Remove(written.Exact)
			}
		}()
	}
	line, err := json.Marshal(written)
	if err != nil {
		return err
	}
	if _, err := c.journal.WriteAt(append(line, '\n'), c.size); err != nil {
		// Half a line would break the chain for whatever is written next.
		return fmt.Errorf("cannot write the journal: %w", errors.Join(err, c.journal.Truncate(c.size)))
	}
	c.size, c.seq, c.head = c.size+int64(len(line))+1, exact.Seq, hashOf(line)
	c.sink(exact, written)
	return nil
}

// Sync makes the journal durable.
func (c *Case) Sync() error {
	if err := c.journal.Sync(); err != nil {
		return fmt.Errorf("cannot sync the journal: %w", err)
	}
	return nil
}

// exactCopy is an event's body before redaction. The salt keeps the hash that
// names it from confirming a guess at a weak secret.
type exactCopy struct {
	Salt  string         `json:"salt"`
	Event incident.Event `json:"event"`
}

func (c *Case) keepExact(body any) (string, error) {
	data, err := json.Marshal(exactCopy{rand.Text(), incident.Event{Body: body}})
	if err != nil {
		return "", err
	}
	name := exactDir + "/" + hashOf(data) + ".json"
	sum, _, err := c.writeFile(name, writeBytes(data))
	if err != nil {
		_ = c.root.Remove(name)
		return "", err
	}
	c.sums[name] = sum
	return name, nil
}

func exactSum(name string) string { return strings.TrimSuffix(path.Base(name), ".json") }

func writeBytes(data []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
}

// chain is a journal, read as far as it is consistent.
type chain struct {
	events []incident.Event
	head   string
	size   int64
	// torn is a last line with no end, as a crash leaves it.
	torn []byte
	// broken says what is wrong with the line after the last event.
	broken error
}

func readChain(data []byte) (ch chain) {
	for line := range bytes.Lines(data) {
		line, whole := bytes.CutSuffix(line, []byte("\n"))
		if !whole {
			ch.torn = line
			break
		}
		var e incident.Event
		n := len(ch.events) + 1
		err := json.Unmarshal(line, &e)
		first, opens := e.Body.(incident.Opened)
		switch {
		case err != nil:
			ch.broken = fmt.Errorf("line %d is not a journal line", n)
		case e.Seq != n:
			ch.broken = fmt.Errorf("line %d holds event %d: lines were removed, added or reordered", n, e.Seq)
		case e.Prev != ch.head:
			ch.broken = fmt.Errorf("line %d does not follow from line %d: one of them was changed", n, n-1)
		case opens != (n == 1):
			ch.broken = fmt.Errorf("line %d is out of place: the first line, and no other, opens the case", n)
		case first.Format > incident.Format:
			ch.broken = fmt.Errorf("its format is version %d, and this firebreak reads up to %d", first.Format, incident.Format)
		}
		if ch.broken != nil {
			break
		}
		ch.events, ch.head, ch.size = append(ch.events, e), hashOf(line), ch.size+int64(len(line))+1
	}
	return ch
}

func (ch chain) closed() bool {
	if len(ch.events) == 0 {
		return false
	}
	_, ok := ch.events[len(ch.events)-1].Body.(incident.Sealed)
	return ok
}

// recorded returns the hash that the journal gives for each file.
func (ch chain) recorded() map[string]string {
	sums := map[string]string{}
	for _, e := range ch.events {
		if a, ok := e.Body.(incident.Artifact); ok {
			sums[a.Path] = a.SHA256
		}
		if e.Exact != "" {
			sums[e.Exact] = exactSum(e.Exact)
		}
	}
	return sums
}
