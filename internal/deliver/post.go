package deliver

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"rouse/internal/core"
	"rouse/internal/outbound"
)

// envelope is the body that Standard Webhooks advises.
type envelope struct {
	Type      string            `json:"type"`
	Timestamp string            `json:"timestamp"`
	Data      map[string]string `json:"data"`
}

// post makes one attempt, signed as Standard Webhooks. If it does not arrive, the error is a *Failure.
func (d *Deliverer) post(ctx context.Context, url string, secret core.Secret, id string, message envelope) error {
	body, err := json.Marshal(message)
	if err != nil {
		return err
	}
	signer, err := standardwebhooks.NewWebhook(string(secret))
	if err != nil {
		return err
	}
	now := d.Clock.Now()
	signature, err := signer.Sign(id, now, body)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("User-Agent", "Rouse")
	req.Header.Set(standardwebhooks.HeaderWebhookID, id)
	req.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	req.Header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	res, err := d.Client.Do(req)
	if err != nil {
		_, refused := errors.AsType[*core.Error](err)
		return &Failure{Reason: err.Error(), Final: refused}
	}
	defer res.Body.Close()
	said, _ := io.ReadAll(io.LimitReader(res.Body, 4<<10))
	if res.StatusCode/100 == 2 {
		return nil
	}
	return &Failure{
		Reason: fmt.Sprintf("the receiver answered %s: %s", res.Status, core.Headline(string(said), 200)),
		// Standard Webhooks retries every status but 410. A redirect is never followed, so it cannot succeed.
		Final:      res.StatusCode == http.StatusGone || res.StatusCode/100 == 3,
		RetryAfter: outbound.RetryAfter(res.Header),
	}
}
