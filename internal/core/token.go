package core

import "slices"

// Role says what a token may do. Each role includes those before it.
type Role string

// The roles.
const (
	Reader   Role = "READER"
	Operator Role = "OPERATOR"
	Admin    Role = "ADMIN"
)

var rolesByRank = []Role{Reader, Operator, Admin}

// Includes reports whether r may do all that other may.
func (r Role) Includes(other Role) bool {
	return slices.Index(rolesByRank, r) >= slices.Index(rolesByRank, other)
}

// Token lets a client call the API. Only the hash of its text is stored.
type Token struct {
	ID   ID
	Name string
	Role Role
	Hash string
	// AgentID confines an outside agent's token to that agent.
	AgentID   ID
	CreatedAt Time
}
