package secrets

import (
	"slices"
	"strings"
)

// maxAWSKeys bounds the pairing, which compares every id with every secret.
// Secrets beyond it are still listed, without their ids.
const maxAWSKeys = 256

// awsPart is an item that may be the secret or the token of an AWS key.
type awsPart struct {
	index  int
	stem   string
	shaped bool // 40 characters of base64
}

// pairAWS joins each access key id with its secret and token. It returns the
// keys by the index of their secret, and the indexes of all parts that it took.
func pairAWS(items []item) (keys map[int]Found, used map[int]bool) {
	var ids, secrets, tokens []awsPart
	for i, it := range items {
		value := unwrap(it.value)
		if isAccessKeyID(value) {
			ids = append(ids, awsPart{index: i, stem: stem(it.name)})
			continue
		}
		if harmless(value) {
			continue
		}
		name := strings.ToLower(it.name)
		shaped := len(value) == 40 && only(value, isPadded) && !only(value, isHex) && kindOf("", value) == Generic
		switch level := judge(it.name); {
		case level != none && strings.Contains(name, "token"):
			if containsAny(name, "session", "security", "aws") || name == "token" {
				tokens = append(tokens, awsPart{index: i, stem: stem(it.name)})
			}
		case level != none && (shaped || strings.Contains(name, "secret")), shaped && strings.HasSuffix(name, "sk"):
			secrets = append(secrets, awsPart{i, stem(it.name), shaped})
		}
	}
	ids = ids[:min(len(ids), maxAWSKeys)]
	keys, used = map[int]Found{}, map[int]bool{}
	take := func(parts []awsPart, fits func(awsPart) bool) (int, bool) {
		n := slices.IndexFunc(parts, func(p awsPart) bool { return !used[p.index] && fits(p) })
		if n < 0 {
			return 0, false
		}
		used[parts[n].index] = true
		return parts[n].index, true
	}
	// The surest matches go first, so that a guess never takes another key's secret.
	for _, fits := range []func(id, secret awsPart) bool{
		func(id, secret awsPart) bool { return id.stem == secret.stem && secret.shaped },
		func(id, secret awsPart) bool { return id.stem == secret.stem },
		func(_, secret awsPart) bool { return secret.shaped && kindByName(items[secret.index].name) == Generic },
	} {
		for _, id := range ids {
			if used[id.index] {
				continue
			}
			n, ok := take(secrets, func(p awsPart) bool { return fits(id, p) })
			if !ok {
				continue
			}
			used[id.index] = true
			key := Found{Name: items[n].name, Kind: AWSKey, Source: items[n].source, ID: unwrap(items[id.index].value), Value: unwrap(items[n].value)}
			if strings.HasPrefix(key.ID, "ASIA") {
				key.Kind = AWSSession
			}
			for ok {
				var token int
				if token, ok = take(tokens, func(p awsPart) bool { return p.stem == id.stem }); ok {
					key.More = append(key.More, unwrap(items[token].value))
				}
			}
			key.More = slices.Compact(key.More)
			keys[n] = key
		}
	}
	return keys, used
}

// stem is what the names of one key's parts share: BACKUP_AWS for
// BACKUP_AWS_ACCESS_KEY_ID and BACKUP_AWS_SECRET_ACCESS_KEY.
func stem(name string) string {
	return strings.Join(slices.DeleteFunc(words(name), set(" access key id secret session security token ak sk ").has), "_")
}
