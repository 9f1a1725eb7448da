package grammar

import "testing"

func TestSurveyCacheKeepsWhatIsUsedWithinItsBudget(t *testing.T) {
	cache, key := surveyCache{budget: 10_000}, func(i int) digest { return digestBase.withInts(i, i) }
	for i := range 1000 {
		if cache.put(key(i), &survey{}); cache.get(key(0)) == nil || cache.size() > cache.budget {
			t.Fatalf("after %d surveys the cache has %d bytes, and the one in use is %v", i, cache.size(), cache.get(key(0)))
		}
	}
	if cache.get(key(1)) != nil {
		t.Error("a survey that was never used is still there")
	}
}
