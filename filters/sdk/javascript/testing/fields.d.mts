// A new project gets fields.mjs and bytes.mjs from the AssemblyScript SDK, whose stand-in edits fields in the same way.
// Their strings have one character for each byte.

export function isJson(body: string): boolean;
export function getField(body: string, path: string): string | undefined;
export function editField(body: string, path: string, value: string | undefined): string;
