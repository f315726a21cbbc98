// Package crewtest lays out Python environments with a stand-in for CrewAI.
package crewtest
