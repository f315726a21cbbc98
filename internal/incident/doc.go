// Package incident holds the words that every other package shares, as plain
// data: the events of a case, and the State that they fold into.
//
// The JSON form of these types is both the journal's format and the output of
// --output json, so fields may be added but never renamed or removed.
//
// Every string field is passed through the redactor before it is written,
// except those tagged redact:"no", which must hold only words of our own.
package incident
