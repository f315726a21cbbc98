package evidence

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"firebreak/internal/incident"
)

// sumsDraft is SHA256SUMS until it is whole.
const sumsDraft = sumsFile + ".new"

// Seal closes the journal, writes SHA256SUMS, and returns that file's hash: the
// case's digest.
func (c *Case) Seal(last incident.Sealed) (string, error) {
	if err := errors.Join(c.Append(last), c.Sync()); err != nil {
		return "", err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	sums := maps.Clone(c.sums)
	var err error
	if sums[journalFile], _, err = hashFile(c.root, journalFile); err != nil {
		return "", err
	}
	var text bytes.Buffer
	for _, name := range slices.Sorted(maps.Keys(sums)) {
		fmt.Fprintf(&text, "%s  %s\n", sums[name], name)
	}
	digest, _, err := c.writeFile(sumsDraft, writeBytes(text.Bytes()))
	if err != nil {
		return "", err
	}
	if err := errors.Join(c.root.Rename(sumsDraft, sumsFile), syncDir(c.root, ".")); err != nil {
		return "", fmt.Errorf("cannot seal the case: %w", err)
	}
	return digest, nil
}

func parseSums(data []byte) (map[string]string, error) {
	sums := map[string]string{}
	for n, line := range strings.Split(strings.TrimSuffix(string(data), "\n"), "\n") {
		sum, name, ok := strings.Cut(line, "  ")
		if !ok || len(sum) != len(hashOf(nil)) || sums[name] != "" {
			return nil, fmt.Errorf("line %d is not a hash and a new name", n+1)
		}
		sums[name] = sum
	}
	return sums, nil
}
