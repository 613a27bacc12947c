const compactOnce = require('./anthropic.cjs');

// Without credentials of its own, a client would look for the machine's.
const authClient = { getRequestHeaders: async () => new Headers({ authorization: 'Bearer none' }) };
const OPTIONS = {
  AnthropicBedrock: { awsRegion: 'us-east-1', awsAccessKey: 'none', awsSecretKey: 'none' },
  AnthropicVertex: { region: 'global', projectId: 'none', authClient },
  AnthropicFoundry: { apiKey: 'none' },
};

module.exports = (sdk) => {
  const name = Object.keys(OPTIONS).find((each) => each in sdk);
  const Client = sdk[name];
  return compactOnce({
    Anthropic: class extends Client {
      constructor({ baseURL, openTelemetry, fetch }) {
        super({ baseURL, openTelemetry, fetch, ...OPTIONS[name] });
      }
    },
  });
};
