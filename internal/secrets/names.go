package secrets

import "strings"

// strength is how surely a name says that its value is secret.
type strength int

const (
	none   strength = iota
	weak            // secret if the value looks generated: STRIPE_KEY
	strong          // secret whatever the value: DB_PASSWORD
)

const (
	strongWords set = " password passwd passphrase secret token apikey secretkey accesskey privatekey authorization "
	weakWords   set = " key keys auth pat salt credential credentials creds cookie sig signature secrets tokens passwords "
	// Before "key", these make it a secret one.
	secretKeys set = " api secret access private master admin signing encryption account license subscription openai anthropic "
	// Before a secret word, these make it something else.
	harmlessBefore set = " public pub publishable gpg host cache sort partition primary foreign idempotency routing object" +
		" max min num next page continuation eos bos pad unk sep cls mask stop per no use has is ask require show pull "
	// After a secret word, these describe the secret and are not it.
	harmlessAfter set = " file files path dir id ids name names url uri endpoint arn ref type sock socket header length len" +
		" limit count size ttl timeout expiry expires expiration enabled required method mode env stdin command helper" +
		" fingerprint sha256 digest hint prefix version user username region provider "
	// After a secret word, these only tell one copy from another.
	variants set = " prod production dev staging test old new backup base b64 base64 value data json key string "
)

// words splits FOO_BAR, foo-bar and fooBar into lower-case words.
func words(name string) []string {
	out := make([]string, 0, 6)
	lower := []byte(name)
	for i, c := range lower {
		if isUpper(c) {
			lower[i] += 'a' - 'A'
		}
	}
	text := string(lower)
	for i := 0; i < len(name); i++ {
		if !isAlnum(name[i]) {
			continue
		}
		start := i
		for isAlnum(at(name, i+1)) && (!isLower(name[i]) || !isUpper(name[i+1])) {
			i++
		}
		out = append(out, text[start:i+1])
	}
	return out
}

// judge rates a variable, flag or field name by its last secret word.
func judge(name string) strength {
	if !mayBeSecret(name) {
		return none
	}
	ws := words(name)
	limit := strong
	for i := len(ws) - 1; i >= 0; i-- {
		word, before := strings.TrimRight(ws[i], "0123456789"), ""
		if i > 0 {
			before = ws[i-1]
		}
		switch s := judgeWord(word, before); {
		case s != none && harmlessBefore.has(before), harmlessAfter.has(ws[i]):
			return none
		case s != none:
			return min(s, limit)
		case !variants.has(ws[i]) && len(ws[i]) > 2:
			limit = weak
		}
	}
	return none
}

func judgeWord(word, before string) strength {
	switch {
	case word == "key" && before == "":
		return none
	case word == "key" && secretKeys.has(before), strongWords.has(word):
		return strong
	case word == "pass", word == "pwd", word == "pw":
		if before == "" {
			return weak
		}
		return strong
	case word == "auth" && before == "rediscli":
		return strong
	case weakWords.has(word):
		return weak
	}
	for _, end := range []string{"password", "secret", "token", "apikey"} { // PGPASSWORD
		if strings.HasSuffix(word, end) {
			return strong
		}
	}
	return none
}

// mayBeSecret turns most names away without allocating.
func mayBeSecret(name string) bool {
	for i := 0; i+1 < len(name); i++ {
		a, b, c := name[i]|0x20, name[i+1]|0x20, at(name, i+2)|0x20
		switch string([]byte{a, b, c}) {
		case "pas", "sec", "tok", "key", "aut", "pat", "sal", "cre", "coo", "sig":
			return true
		}
		if a == 'p' && b == 'w' {
			return true
		}
	}
	return false
}

// kindByName is the issuer that a name points to, for a value of no known shape.
func kindByName(name string) Kind {
	for _, word := range words(name) {
		switch word {
		case "azure":
			return Azure
		case "openai":
			return OpenAI
		case "anthropic":
			return Anthropic
		case "github", "gh":
			return GitHub
		case "gitlab":
			return GitLab
		case "slack":
			return Slack
		case "hf", "huggingface", "huggingfacehub", "hugging":
			return HuggingFace
		case "crewai":
			return CrewAI
		case "db", "database", "pg", "pgpassword", "postgres", "postgresql", "mysql", "mariadb", "mongo", "mongodb", "redis":
			return Database
		}
	}
	return Generic
}
