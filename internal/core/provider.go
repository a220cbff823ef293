package core

// ProviderKind names a model protocol.
type ProviderKind string

// The protocols. DRY_RUN calls no model.
const (
	ProviderOpenAI    ProviderKind = "OPENAI"
	ProviderAnthropic ProviderKind = "ANTHROPIC"
	ProviderDryRun    ProviderKind = "DRY_RUN"
)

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

// Price is what a million tokens of a model cost, in the operator's currency.
type Price struct {
	Model            string `gorm:"primaryKey"`
	InputPerMillion  float64
	OutputPerMillion float64
}

// Cost gives the cost of usage, or nil if the price is nil.
func (p *Price) Cost(usage Usage) *float64 {
	if p == nil {
		return nil
	}
	return new((p.InputPerMillion*float64(usage.Input) + p.OutputPerMillion*float64(usage.Output)) / 1e6)
}
