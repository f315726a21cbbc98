package eradicate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"firebreak/internal/incident"
	"firebreak/providers/aws"
	"firebreak/steps"
)

// awsStrayWindow is how near to an attempt a key must have been made to count
// as that attempt's. It allows for slow calls and a clock that is a little off.
const awsStrayWindow = 2 * time.Minute

// An awsRetired is a key that this case deactivated, with the change that did it.
type awsRetired struct {
	awsSubject
	record incident.Record
}

// An awsPlanner shares one store out among the retired keys.
type awsPlanner struct {
	env     *steps.Env
	store   awsStore
	retired []awsRetired
	plan    steps.Plan
}

func (s awsReplace) Plan(ctx context.Context, env *steps.Env) (steps.Plan, error) {
	if env.AWS == nil {
		return steps.Plan{Nothing: awsOff}, nil
	}
	p := awsPlanner{env: env, store: awsStore{Name: env.Options.AWS.Secret, IDField: s.IDField, SecretField: s.SecretField}}
	for _, r := range env.Case.Changes.All() {
		var subject awsSubject
		if r.Into(&subject) == nil && subject.Action == awsDeactivate && (r.Made() || env.Options.DryRun && !r.Undone) {
			p.retired = append(p.retired, awsRetired{subject, r})
		}
	}
	var errs []error
	for _, old := range p.retired {
		errs = append(errs, p.add(ctx, old))
	}
	if len(p.plan.Changes)+len(p.plan.Tasks) == 0 {
		p.plan.Nothing = "no key that this case deactivated is waiting for a replacement"
	}
	return p.plan, errors.Join(errs...)
}

// add plans a change or a task for one key, unless it needs neither.
func (p *awsPlanner) add(ctx context.Context, old awsRetired) error {
	if task, asked := p.env.Case.Tasks.Get(old.taskID()); asked && p.env.Case.Answered(task.ID) {
		p.plan.Tasks = append(p.plan.Tasks, task)
		return nil
	}
	var earlier awsReplacement
	attempt, begun := awsEarlier(p.env, awsCreate, old.Key, &earlier)
	if attempt.Proof.Proved {
		return nil
	}
	keys, err := old.keys(ctx, p.env)
	if err != nil {
		return err
	}
	// Revoke, then replace: an attempt that failed leaves nothing to replace yet.
	if key, _ := awsFind(keys, old.Key); key.Active && !old.record.Applied && !p.env.Options.DryRun {
		return nil
	}

	r := awsReplacement{awsSubject: old.awsSubject, Store: p.store}
	r.Action = awsCreate
	if begun {
		stored, err := earlier.Store.read(ctx, p.env)
		if err != nil || earlier.done(keys, stored) {
			return err
		}
		if r.Stray, err = p.stray(ctx, attempt, earlier, keys); err != nil {
			return err
		}
	}
	for _, k := range keys {
		if k.ID != r.Stray {
			r.Before = append(r.Before, k.ID)
		}
	}
	obstacle, err := p.obstacle(ctx, r)
	switch {
	case err != nil:
		return err
	case obstacle != "":
		p.plan.Tasks = append(p.plan.Tasks, old.task(r, obstacle))
	default:
		p.plan.Changes = append(p.plan.Changes, old.change(r))
	}
	return nil
}

// stray finds the key that an interrupted attempt made. One that was made at
// another time, or has been used, is somebody else's.
func (p *awsPlanner) stray(ctx context.Context, attempt incident.Record, earlier awsReplacement, keys []aws.Key) (string, error) {
	id := ""
	interrupted := !attempt.Applied && (attempt.Error == "" || strings.Contains(attempt.Error, awsLeftOver))
	gained := earlier.gained(keys)
	if _, remains := awsFind(keys, earlier.Stray); remains {
		id = earlier.Stray
	} else if interrupted && len(gained) == 1 && gained[0].Created.Sub(attempt.IntendedAt).Abs() <= awsStrayWindow {
		id = gained[0].ID
	}
	if id == "" {
		return "", nil
	}
	if use, err := p.env.AWS.LastUse(ctx, id); err != nil || !use.At.IsZero() {
		return "", err
	}
	return id, nil
}

// obstacle says why a person has to make the replacement, or "".
func (p *awsPlanner) obstacle(ctx context.Context, r awsReplacement) (string, error) {
	switch {
	case len(r.Before) >= aws.MaxKeys:
		return fmt.Sprintf("the user has two keys (%s), which is all that IAM allows, and firebreak deletes neither unasked", strings.Join(r.Before, " and ")), nil
	case p.store.Name == "":
		return "no store for it is configured: resume with --set aws.secret=NAME to have it put in Secrets Manager", nil
	}
	stored, err := p.store.read(ctx, p.env)
	if err != nil {
		return "", err
	}
	reserved := slices.ContainsFunc(p.retired, func(other awsRetired) bool { return other.Key != r.Key && other.Key == stored.pair.ID })
	if reserved || len(p.plan.Changes) > 0 {
		return fmt.Sprintf("secret %s has room for one key, and is kept for the replacement of another", p.store.Name), nil
	}
	return stored.obstacle(ctx, p.env, r.Key)
}

func (old awsRetired) change(r awsReplacement) incident.Change {
	c := incident.Change{
		ID:      r.changeID(),
		Summary: fmt.Sprintf("create a key for IAM user %s in place of %s, and store it in secret %s", r.User, r.Key, r.Store.Name),
		Targets: old.record.Targets,
		// If the old key may be a bystander's, this hands their rights to whoever reads the secret.
		Scope:   old.record.Scope,
		Caveats: []string{"whoever can read the secret gets the new key: make sure that the intruder cannot"},
		Touches: r.touches(),
		Undo:    incident.UndoNever,
	}
	if c.Scope == incident.ScopeShared {
		c.Affects = []string{fmt.Sprintf("user %s, whose key the target was not shown to hold: readers of the secret gain that user's rights", r.User)}
	}
	if r.Stray != "" {
		c.Summary = fmt.Sprintf("delete key %s, which an interrupted run made and never stored, then %s", r.Stray, c.Summary)
		c.Touches = append(c.Touches, "key:"+r.Stray)
	}
	return c.With(r)
}

func (old awsRetired) taskID() string { return "replace-" + old.changeID() }

func (old awsRetired) task(r awsReplacement, obstacle string) incident.Task {
	lines := []string{"No replacement was made, because " + obstacle + "."}
	if r.Stray != "" {
		lines = append(lines, fmt.Sprintf("First delete the key that an interrupted run made and never stored: aws iam delete-access-key --user-name %s --access-key-id %s", r.User, r.Stray))
	}
	if len(r.Before) >= aws.MaxKeys {
		lines = append(lines, "Check that the other key is one of yours, since an intruder may have made it.",
			fmt.Sprintf("To make room, delete the exposed key, which cannot be undone: aws iam delete-access-key --user-name %s --access-key-id %s", r.User, r.Key))
	}
	lines = append(lines, "On a clean machine, create the new key: aws iam create-access-key --user-name "+r.User,
		"Put it where the rebuilt workload reads its secrets, never on the suspect host, and answer done.")
	return incident.Task{
		ID:           old.taskID(),
		Title:        fmt.Sprintf("Replace access key %s of IAM user %s", r.Key, r.User),
		Instructions: strings.Join(lines, "\n"),
		Choices:      []string{"done"},
		About:        r.Key,
	}
}
