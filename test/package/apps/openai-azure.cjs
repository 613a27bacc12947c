const compactOnce = require('./openai.cjs');

module.exports = ({ AzureOpenAI }) =>
  compactOnce({
    OpenAI: class extends AzureOpenAI {
      constructor(options) {
        super({ ...options, apiVersion: 'preview' });
      }
    },
  });
