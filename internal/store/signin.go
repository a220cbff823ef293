package store

import "rouse/internal/core"

// SignInByHash gives the sign-in with this hash, or nil.
func (r Reader) SignInByHash(hash string) (*core.SignIn, error) {
	return first[core.SignIn](r.db().Where("hash = ?", hash))
}

// AddSignIn stores a sign-in, and forgets those that have expired.
func (tx *Tx) AddSignIn(signIn *core.SignIn) error {
	if err := tx.db().Exec("DELETE FROM sign_ins WHERE expires_at <= ?", tx.Now).Error; err != nil {
		return err
	}
	return tx.db().Create(signIn).Error
}

// DeleteSignIn ends a sign-in, on every replica.
func (tx *Tx) DeleteSignIn(signIn *core.SignIn) error { return tx.reconfigure().Delete(signIn).Error }
