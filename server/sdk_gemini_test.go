package server_test

import (
	"errors"
	"iter"

	"google.golang.org/genai"

	"tcserve/chat"
)

func (s *site) gemini(key string) *genai.Client {
	client, err := genai.NewClient(s.t.Context(), &genai.ClientConfig{
		APIKey: key, Backend: genai.BackendGeminiAPI, HTTPClient: s.client, HTTPOptions: genai.HTTPOptions{BaseURL: base},
	})
	if err != nil {
		s.t.Fatal(err)
	}
	return client
}

// talkGemini lets the SDK's own chat keep the history.
func talkGemini(s *site, a ask) (outcome, error) {
	session, err := s.gemini(a.key).Chats.Create(s.t.Context(), "any", geminiConfig(a), nil)
	if err != nil {
		return outcome{}, err
	}
	send := func(parts ...*genai.Part) (outcome, error) {
		if a.streamed {
			return geminiOutcome(session.SendStream(s.t.Context(), parts...))
		}
		return geminiOutcome(func(yield func(*genai.GenerateContentResponse, error) bool) {
			yield(session.Send(s.t.Context(), parts...))
		})
	}
	parts := []*genai.Part{{Text: question}}
	if a.image {
		parts = append(parts, genai.NewPartFromBytes([]byte("png"), "image/png"))
	}
	got, err := send(parts...)
	if err != nil || !a.answered {
		return got, err
	}
	s.restart()
	var results []*genai.Part
	for _, call := range got.Calls {
		results = append(results, &genai.Part{FunctionResponse: &genai.FunctionResponse{ID: call.ID, Name: call.Name, Response: map[string]any{"output": call.Name}}})
	}
	return send(results...)
}

func geminiConfig(a ask) *genai.GenerateContentConfig {
	c := &genai.GenerateContentConfig{ThinkingConfig: &genai.ThinkingConfig{IncludeThoughts: true}}
	if a.system != "" {
		c.SystemInstruction = genai.NewContentFromText(a.system, genai.RoleUser)
	}
	if a.tools {
		c.Tools = []*genai.Tool{{FunctionDeclarations: []*genai.FunctionDeclaration{{Name: toolName, Description: toolAbout, Parameters: &genai.Schema{
			Type: genai.TypeObject, Required: []string{"city"}, Properties: map[string]*genai.Schema{"city": {Type: genai.TypeString, MinLength: new(int64(2))}},
		}}}}}
		mode := map[chat.ToolMode]genai.FunctionCallingConfigMode{chat.ToolsAuto: "AUTO", chat.ToolsNone: "NONE", chat.ToolsRequired: "ANY"}[a.choice.Mode]
		if a.strict {
			mode = genai.FunctionCallingConfigModeValidated
		}
		c.ToolConfig = &genai.ToolConfig{FunctionCallingConfig: &genai.FunctionCallingConfig{Mode: mode, AllowedFunctionNames: a.choice.Names}}
	}
	if a.schema {
		c.ResponseMIMEType, c.ResponseJsonSchema = "application/json", cityMap()
	}
	if a.think != nil {
		c.ThinkingConfig.ThinkingBudget = new(map[bool]int32{true: 1000, false: 0}[*a.think])
	}
	if a.tuned {
		c.Temperature, c.MaxOutputTokens = new(float32(0.5)), 99
	}
	if a.stop {
		c.StopSequences = []string{stopWord}
	}
	return c
}

func geminiOutcome(chunks iter.Seq2[*genai.GenerateContentResponse, error]) (outcome, error) {
	var got outcome
	for chunk, err := range chunks {
		if e, ok := errors.AsType[genai.APIError](err); ok {
			err = refusal{e.Code, e.Status, e.Message}
		}
		if err != nil {
			return got, err
		}
		got.ID, got.Model, got.Cut = chunk.ResponseID, chunk.ModelVersion, chunk.Candidates[0].FinishReason == genai.FinishReasonMaxTokens
		for _, part := range chunk.Candidates[0].Content.Parts {
			switch call := part.FunctionCall; {
			case call != nil:
				got.Calls = append(got.Calls, chat.Call{ID: call.ID, Name: call.Name, Arguments: compact(call.Args)})
			case part.Thought:
				got.Reasoning += part.Text
			default:
				got.Text += part.Text
			}
		}
		if u := chunk.UsageMetadata; u != nil {
			got.Usage = chat.Usage{
				Prompt: int(u.PromptTokenCount), Cached: int(u.CachedContentTokenCount),
				Completion: int(u.CandidatesTokenCount + u.ThoughtsTokenCount), Reasoning: int(u.ThoughtsTokenCount),
			}
		}
	}
	return got, nil
}
