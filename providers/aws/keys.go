package aws

import (
	"context"
	"errors"
	"fmt"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"
)

// onUser is call for an action that IAM would turn on the caller if it had no user's name.
func (c *Client) onUser(ctx context.Context, user, action, what string, do func(context.Context, *iam.Client) error) error {
	if user == "" {
		return fmt.Errorf("cannot %s a user with no name", what)
	}
	return c.call(ctx, action, what+" user "+user, func(ctx context.Context, s *session) error { return do(ctx, s.iam) })
}

// LastUse implements Reader.
func (c *Client) LastUse(ctx context.Context, id string) (use Use, err error) {
	err = c.call(ctx, "iam:GetAccessKeyLastUsed", "look up key "+id, func(ctx context.Context, s *session) error {
		out, err := s.iam.GetAccessKeyLastUsed(ctx, &iam.GetAccessKeyLastUsedInput{AccessKeyId: &id})
		if err != nil {
			return err
		}
		use.User = sdk.ToString(out.UserName)
		if last := out.AccessKeyLastUsed; last != nil {
			known := func(s *string) string { return strings.TrimPrefix(sdk.ToString(s), "N/A") }
			use.At, use.Service, use.Region = sdk.ToTime(last.LastUsedDate), known(last.ServiceName), known(last.Region)
		}
		return nil
	})
	return use, err
}

// Keys implements Reader.
func (c *Client) Keys(ctx context.Context, user string) (keys []Key, err error) {
	err = c.onUser(ctx, user, "iam:ListAccessKeys", "list the keys of", func(ctx context.Context, api *iam.Client) error {
		for pages := iam.NewListAccessKeysPaginator(api, &iam.ListAccessKeysInput{UserName: &user}); pages.HasMorePages(); {
			page, err := pages.NextPage(ctx)
			if err != nil {
				return err
			}
			for _, k := range page.AccessKeyMetadata {
				keys = append(keys, Key{ID: sdk.ToString(k.AccessKeyId), Active: k.Status == types.StatusTypeActive, Created: sdk.ToTime(k.CreateDate)})
			}
		}
		return nil
	})
	return keys, err
}

// SetActive implements Writer.
func (c *Client) SetActive(ctx context.Context, user, id string, active bool) error {
	status, verb := types.StatusTypeInactive, "deactivate"
	if active {
		status, verb = types.StatusTypeActive, "reactivate"
	}
	return c.onUser(ctx, user, "iam:UpdateAccessKey", verb+" key "+id+" of", func(ctx context.Context, api *iam.Client) error {
		_, err := api.UpdateAccessKey(ctx, &iam.UpdateAccessKeyInput{UserName: &user, AccessKeyId: &id, Status: status})
		return err
	})
}

// CreateKey implements Writer.
func (c *Client) CreateKey(ctx context.Context, user string) (pair Pair, err error) {
	err = c.onUser(ctx, user, "iam:CreateAccessKey", "create a key for", func(ctx context.Context, api *iam.Client) error {
		out, err := api.CreateAccessKey(ctx, &iam.CreateAccessKeyInput{UserName: &user}, retryOnlyThrottling)
		if err != nil {
			return err
		}
		if out.AccessKey == nil {
			return errors.New("the answer holds no key")
		}
		pair = Pair{ID: sdk.ToString(out.AccessKey.AccessKeyId), Secret: sdk.ToString(out.AccessKey.SecretAccessKey)}
		return nil
	})
	return pair, err
}

// retryOnlyThrottling is for a call that is not safe to repeat: sent again
// after a lost answer, it would make a second key that nobody knows of.
func retryOnlyThrottling(o *iam.Options) {
	o.Retryer = retry.NewStandard(func(s *retry.StandardOptions) {
		s.Retryables = []retry.IsErrorRetryable{retry.RetryableErrorCode{Codes: retry.DefaultThrottleErrorCodes}}
	})
}

// DeleteKey implements Writer.
func (c *Client) DeleteKey(ctx context.Context, user, id string) error {
	return c.onUser(ctx, user, "iam:DeleteAccessKey", "delete key "+id+" of", func(ctx context.Context, api *iam.Client) error {
		_, err := api.DeleteAccessKey(ctx, &iam.DeleteAccessKeyInput{UserName: &user, AccessKeyId: &id})
		return err
	})
}
