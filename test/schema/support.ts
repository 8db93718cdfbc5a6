export const TENT = {
  type: "object",
  properties: { tent: { type: "string", enum: ["dome", "tunnel"] }, people: { type: "integer", minimum: 1 } },
  required: ["tent", "people"],
  additionalProperties: false,
};
export const DOME = { tent: "dome", people: 2 };
export const TUNNEL = { tent: "tunnel", people: 3 };
export const BROKEN = '{"tent": "igloo", "people": 2}';

/** The reply was asked for in the user's schema, and not as a ballot. */
export const asksForSchema = ({ prompt, stage }) =>
  stage !== "review" && prompt.includes("It must fit this JSON Schema");

/** Members answer DOME and the chairman TUNNEL, unless `script` says otherwise. */
export const inSchema =
  (script = (_call) => undefined) =>
  (call) =>
    script(call) ?? (asksForSchema(call) ? JSON.stringify(call.prompt.startsWith("You ") ? TUNNEL : DOME) : undefined);
