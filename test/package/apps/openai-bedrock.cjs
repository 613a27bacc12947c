const compactOnce = require('./openai.cjs');

module.exports = ({ BedrockOpenAI }) => compactOnce({ OpenAI: BedrockOpenAI });
