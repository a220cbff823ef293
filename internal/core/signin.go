package core

// SignIn lets a browser act for a token without holding it. Only the hash of its secret is stored.
type SignIn struct {
	Hash string `gorm:"primaryKey"`
	// Grantor is a stored token's hash, or what stands for ROUSE_ADMIN_TOKEN.
	Grantor string
	// Link marks a one-time link, which is good only for getting a cookie.
	Link      bool
	ExpiresAt Time
}
