package eradicate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"firebreak/providers/aws"
	"firebreak/steps"
)

// An awsStore is the place of one key in the JSON of a Secrets Manager secret.
type awsStore struct {
	Name        string `json:"name"`
	IDField     string `json:"id_field"`
	SecretField string `json:"secret_field"`
}

// awsStored is what a store holds now.
type awsStored struct {
	awsStore
	pair aws.Pair
	// fields are raw, so that the other values go back as they came.
	fields map[string]json.RawMessage
	// foreign says that the value has another shape than ours.
	foreign bool
}

// read takes an absent secret for an empty one.
func (s awsStore) read(ctx context.Context, env *steps.Env) (awsStored, error) {
	v := awsStored{awsStore: s, fields: map[string]json.RawMessage{}}
	text, err := env.AWS.Secret(ctx, s.Name)
	if errors.Is(err, aws.ErrNotFound) {
		return v, nil
	}
	if err != nil {
		return v, err
	}
	// The parser's errors are dropped, since they quote the value.
	v.foreign = json.Unmarshal([]byte(text), &v.fields) != nil || v.fields == nil
	for field, into := range map[string]*string{s.IDField: &v.pair.ID, s.SecretField: &v.pair.Secret} {
		if raw, ok := v.fields[field]; ok && json.Unmarshal(raw, into) != nil {
			v.foreign = true
		}
	}
	if awsKeyID.MatchString(v.pair.ID) && v.pair.Secret != "" {
		env.Learn(v.pair.Secret)
	}
	return v, nil
}

// obstacle says why the replacement of key old must not be written here, or "".
func (v awsStored) obstacle(ctx context.Context, env *steps.Env, old string) (string, error) {
	switch {
	case v.foreign:
		return fmt.Sprintf("secret %s is not a JSON object with text in %s and %s", v.Name, v.IDField, v.SecretField), nil
	case v.pair.ID == old || v.pair == aws.Pair{}:
		return "", nil
	case !awsKeyID.MatchString(v.pair.ID):
		return fmt.Sprintf("secret %s holds something other than an access key in %s and %s", v.Name, v.IDField, v.SecretField), nil
	}
	live, err := awsMayBeLive(ctx, env, v.pair)
	if err != nil || !live {
		return "", err
	}
	return fmt.Sprintf("secret %s holds another key, %s, which may be in use", v.Name, v.pair.ID), nil
}

// awsMayBeLive asks IAM first, since a key that was just made is refused for a while.
func awsMayBeLive(ctx context.Context, env *steps.Env, pair aws.Pair) (bool, error) {
	use, err := env.AWS.LastUse(ctx, pair.ID)
	switch {
	case err == nil:
		keys, err := env.AWS.Keys(ctx, use.User)
		key, listed := awsFind(keys, pair.ID)
		return !listed || key.Active, err
	case !errors.Is(err, aws.ErrNotFound) && !errors.Is(err, aws.ErrDenied):
		return false, err
	}
	_, err = env.AWS.Try(ctx, pair)
	return !errors.Is(err, aws.ErrRefused), nil
}

// write stores pair beside the other fields.
func (v awsStored) write(ctx context.Context, w aws.Writer, pair aws.Pair) error {
	merged := map[string]any{}
	for name, raw := range v.fields {
		merged[name] = raw
	}
	merged[v.IDField], merged[v.SecretField] = pair.ID, pair.Secret
	var text strings.Builder
	out := json.NewEncoder(&text)
	out.SetEscapeHTML(false)
	if err := out.Encode(merged); err != nil {
		return err
	}
	return w.PutSecret(ctx, v.Name, strings.TrimSpace(text.String()))
}
