package core

// ProviderKind names a model protocol.
type ProviderKind string

// The protocols. DRY_RUN calls no model.
const (
	ProviderOpenAI    ProviderKind = "OPENAI"
	ProviderAnthropic ProviderKind = "ANTHROPIC"
	ProviderDryRun    ProviderKind = "DRY_RUN"
)

// DryRunReason is the reason of every run that a DRY_RUN provider completes.
const DryRunReason = "dry run: the provider is DRY_RUN, so no model was called and the answer is the prompt"

// Provider is a model API that agents think with.
type Provider struct {
	ID      ID
	Name    string
	Kind    ProviderKind
	BaseURL string
	APIKey  Secret `gorm:"serializer:sealed"`
	Model   string
	// Preferred makes this the default provider, in place of the oldest real one.
	Preferred bool
	CreatedAt Time
}

// HasAPIKey reports whether a key is stored.
func (p *Provider) HasAPIKey() bool { return p.APIKey != "" }
