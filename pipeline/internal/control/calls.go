package control

// The calls that an agent answers.
const (
	CallStatus   = "status"
	CallReload   = "reload"
	CallRelease  = "release"
	CallDescribe = "describe"
	CallTap      = "tap"
	CallReplay   = "replay"
	CallPurge    = "purge"
	CallStranded = "stranded"
	CallAdopt    = "adopt"
	CallStates   = "state"
	CallDiscard  = "discard"
)
