import { toolResultsIn } from "../support/provider.js";

export const WEATHER = {
  name: "weather",
  description: "The forecast for a city.",
  parameters: { type: "object", properties: { city: { type: "string" } }, required: ["city"] },
};
export const CITIES = ["Oslo", "Lima", "Pune", "Cork"];

/** A chairman that asks for each city's weather in turn, and then answers with what it was told. */
export const visiting =
  (cities = CITIES, finish = (results) => `Seen: ${results.join(", ")}.`) =>
  (call) => {
    if (!call.body.tools) return undefined;
    const results = toolResultsIn(call);
    return results.length < cities.length
      ? { toolCalls: [["weather", { city: cities[results.length] }]] }
      : finish(results);
  };
